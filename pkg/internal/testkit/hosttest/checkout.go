package hosttest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Checkout is the folder that holds this project's source.
type Checkout string

// FindCheckout returns the checkout that the working directory is in.
func FindCheckout() (Checkout, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, ".claude-plugin", "plugin.json")); err == nil {
			return Checkout(dir), nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("not inside a blind-review checkout; change to one and run this again")
		}
		dir = filepath.Dir(dir)
	}
}

// Path returns the path of a file in the checkout, given its slash-separated name.
func (c Checkout) Path(name string) string {
	return filepath.Join(string(c), filepath.FromSlash(name))
}

// CLI returns the pinned Claude Code executable, if it has been fetched.
func (c Checkout) CLI() (string, error) {
	out, err := output(exec.Command("sh", c.Path("scripts/pinned-cli"), "--no-fetch"))
	return strings.TrimSpace(out), err
}

// Build builds the executables into dir, as an install would.
func (c Checkout) Build(dir string) error {
	_, err := output(exec.Command("sh", c.Path("scripts/build"), dir))
	return err
}

// CopyPlugin copies to dir what the plugin needs to build and run. Installing
// the checkout itself would have Claude Code duplicate .cache/ as well.
//
// The copies are not executable, as after a download that loses file modes.
func (c Checkout) CopyPlugin(dir string) error {
	source := os.DirFS(string(c))
	for _, top := range []string{".claude-plugin", "hooks", "skills", "scripts", "cmd", "pkg", "go.mod", "go.sum"} {
		err := fs.WalkDir(source, top, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "testdata":
				return fs.SkipDir
			case entry.IsDir() || strings.HasSuffix(name, "_test.go"):
				return nil
			}
			data, err := fs.ReadFile(source, name)
			if err != nil {
				return err
			}
			return WriteFiles(dir, map[string]string{name: string(data)})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadFiles returns the content of each plain file under dir, by its
// slash-separated name.
func ReadFiles(dir string) (map[string]string, error) {
	files := map[string]string{}
	source := os.DirFS(dir)
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(source, name)
		files[name] = string(data)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir, err)
	}
	return files, nil
}

// WriteFiles writes files under dir by their slash-separated names, making
// folders as needed.
func WriteFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// output runs cmd and returns its standard output. An error carries all it printed.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}
