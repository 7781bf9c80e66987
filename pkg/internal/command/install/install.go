// Package install copies skills into a project, for an agent that does not have the plugin.
package install

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/base/text"
)

// Folders are where each agent looks for a project's skills.
var Folders = map[string]string{"codex": ".agents/skills", "claude-code": ".claude/skills"}

const (
	// recordFile holds a hash of each file as it was written. It lies beside them, so that it is committed with them.
	recordFile = ".blind-review-skills.json"
	// projectWording takes the place of a SKILL.md that relies on the plugin's hooks.
	projectWording = "project.md"
)

// Action is what was done about a file.
type Action string

// The actions.
const (
	Written Action = "written"
	Updated Action = "updated"
	Current Action = "up to date"
	Edited  Action = "kept, as it has been edited"
	Foreign Action = "kept, as this command did not write it"
)

// File is one file of a skill.
type File struct {
	Path   string // from the project
	Action Action

	name string // from the skills folder
	data []byte
}

type record struct {
	SchemaVersion int               `json:"schema_version"`
	SHA256        map[string]string `json:"sha256"`
}

// Skills copies each skill in source to folder, in the project. It replaces only what it wrote itself and
// nobody has edited since. It looks at every file before it writes any, and follows no link out of the project.
func Skills(source fs.FS, project, folder string) ([]File, error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return nil, fmt.Errorf("%w; give --repo the project's folder", err)
	}
	defer root.Close()
	recordPath := path.Join(folder, recordFile)
	written, err := readRecord(root, recordPath)
	if err != nil {
		return nil, err
	}
	files, err := gather(source, folder)
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		if files[i].Action, err = decide(root, f, written.SHA256[f.name]); err != nil {
			return nil, err
		}
	}
	changed := false
	for _, f := range files {
		if f.Action == Written || f.Action == Updated {
			if err = replace(root, f.Path, f.data); err != nil {
				break
			}
		}
		if f.Action != Edited && f.Action != Foreign && written.SHA256[f.name] != sum(f.data) {
			written.SHA256[f.name], changed = sum(f.data), true
		}
	}
	if changed {
		data, marshalErr := store.Marshal(written)
		err = errors.Join(err, marshalErr, replace(root, recordPath, data))
	}
	return files, err
}

// gather reads the files of the skills as a project is to have them.
func gather(source fs.FS, folder string) (files []File, err error) {
	err = fs.WalkDir(source, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || d.Name() == projectWording {
			return err
		}
		data, err := fs.ReadFile(source, name)
		if other, missing := fs.ReadFile(source, path.Join(path.Dir(name), projectWording)); missing == nil && d.Name() == "SKILL.md" {
			data = other
		}
		files = append(files, File{Path: path.Join(folder, name), name: name, data: data})
		return err
	})
	return files, err
}

func decide(root *os.Root, f File, recorded string) (Action, error) {
	present, err := read(root, f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Written, nil
	case errors.Is(err, errNotPlain):
		return Foreign, nil
	case err != nil:
		return "", unusable(f.Path, err)
	case sum(present) == sum(f.data):
		return Current, nil
	case sum(present) == recorded:
		return Updated, nil
	case recorded != "":
		return Edited, nil
	}
	return Foreign, nil
}

func readRecord(root *os.Root, name string) (record, error) {
	r := record{SchemaVersion: 1}
	data, err := read(root, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.SHA256 = map[string]string{}
	case err != nil && !errors.Is(err, errNotPlain):
		return r, unusable(name, err)
	case json.Unmarshal(text.Decode(data), &r) != nil || r.SHA256 == nil:
		return r, fmt.Errorf("%s is damaged, or is not this command's; move it away and run this again", name)
	}
	return r, nil
}

func unusable(name string, err error) error {
	return fmt.Errorf("cannot use %s (%w); it must be a writable folder in the project, and any link to it relative", path.Dir(name), errors.Unwrap(err))
}

var errNotPlain = errors.New("not a small plain file")

func read(root *os.Root, name string) ([]byte, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return nil, errNotPlain
	}
	return root.ReadFile(name)
}

// replace writes a file in one step, so that an interrupted run leaves nothing that looks edited.
func replace(root *os.Root, name string, data []byte) error {
	partial := name + "." + rand.Text()
	err := root.MkdirAll(path.Dir(name), 0o777)
	if err == nil {
		err = root.WriteFile(partial, data, 0o666)
	}
	if err == nil {
		err = root.Rename(partial, name)
	}
	if err != nil {
		_ = root.Remove(partial)
		return unusable(name, err)
	}
	return nil
}

// sum passes over line endings, which git may change on checkout.
func sum(data []byte) string { return store.Sum(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) }
