package claudecode

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
)

// ManagedDir, if tests or their builds set it, stands in for the system's folder of managed settings.
// No variable or flag does that, since a user or a repo could then shed the organisation's rules.
var ManagedDir string

func systemDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// Managed is one file of an organisation's settings.
type Managed struct {
	gjson.Result
	Path   string
	Remote bool // it came from Claude Code's server, and is dropped when the API is at another address
}

// ManagedSettings reads an organisation's settings, weakest first: the main file, its drop-ins by name, and
// Claude Code's copy of what its server delivers. A file that does not exist is empty.
func ManagedSettings() ([]Managed, error) {
	dir := cmp.Or(ManagedDir, systemDir())
	dropIns := filepath.Join(dir, "managed-settings.d")
	entries, err := os.ReadDir(dropIns)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, err
	}
	paths := []string{filepath.Join(dir, "managed-settings.json")}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") && !entry.IsDir() {
			paths = append(paths, filepath.Join(dropIns, name))
		}
	}
	var all []Managed
	remote := filepath.Join(ConfigDir(), "remote-settings.json")
	for _, path := range append(paths, remote) {
		settings, err := ReadSettings(path)
		if err != nil {
			return nil, err
		}
		all = append(all, Managed{settings, path, path == remote})
	}
	return all, nil
}
