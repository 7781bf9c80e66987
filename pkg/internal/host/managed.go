package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
)

// ManagedDir is the folder of an organisation's settings files. None is read while it is empty.
var ManagedDir string

// Managed is one file of an organisation's settings.
type Managed struct {
	gjson.Result
	Path   string
	Remote bool // it came from Claude Code's server, and is dropped when the API is at another address
}

// ManagedSettings reads an organisation's settings, weakest first: the main file, its drop-ins by name, and
// Claude Code's copy of what its server delivers. A file that does not exist is empty.
func ManagedSettings() ([]Managed, error) {
	var paths []string
	if dir := ManagedDir; dir != "" {
		dropIns := filepath.Join(dir, "managed-settings.d")
		entries, err := os.ReadDir(dropIns)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return nil, err
		}
		paths = append(paths, filepath.Join(dir, "managed-settings.json"))
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") && !entry.IsDir() {
				paths = append(paths, filepath.Join(dropIns, name))
			}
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
