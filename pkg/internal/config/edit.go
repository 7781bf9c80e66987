package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"blind-review/pkg/internal/base/store"
)

// Write sets one key in the settings file at path, and leaves the rest of the file as it is.
func Write(path, name, typedValue string) error {
	k, err := Lookup(name)
	if err != nil {
		return err
	}
	c, origin := Default(), path
	if filepath.Base(path) == RepoFile {
		c, _ = Load(nil) // a repo's budget is measured against the user's
		origin = RepoFile
	}
	if err := c.set(k, typed(typedValue), origin); err != nil {
		return err
	}
	if len(c.Warnings) > 0 {
		return fmt.Errorf("%s may not set %s to that; set it in your own settings instead", RepoFile, k.Name)
	}
	data, err := store.Marshal(k.Value(c)) // sjson's own encoding would write <, > and & as escapes
	if err != nil {
		return err
	}
	var value bytes.Buffer
	if err := json.Compact(&value, data); err != nil {
		return err
	}
	return edit(path, k.Name, func(doc, spelled string) (string, error) {
		if gjson.Get(doc, spelled).Exists() {
			return sjson.SetRaw(doc, spelled, value.String())
		}
		return sjson.SetRaw(withKey(doc, k.Name), k.Name, value.String())
	})
}

// Remove deletes one key, known or not, from the settings file at path.
func Remove(path, name string) error {
	return edit(path, name, func(doc, spelled string) (string, error) {
		if !gjson.Get(doc, spelled).Exists() {
			_, err := Lookup(name)
			return doc, err
		}
		return sjson.Delete(doc, ":"+spelled) // sjson drops one leading colon, which must not be the key's own
	})
}

// withKey adds a key on a line of its own, which sjson would not give it.
func withKey(doc, name string) string {
	end := strings.LastIndexByte(doc, '}')
	body, newline := strings.TrimRight(doc[:end], " \t\r\n"), "\n"
	if strings.Contains(doc, "\r\n") {
		newline = "\r\n"
	}
	if !strings.HasSuffix(body, "{") {
		body += ","
	}
	return body + newline + `  "` + name + `": null` + newline + doc[end:]
}

// edit rewrites the file with change, which is given the key as the file spells it.
func edit(path, name string, change func(doc, spelled string) (string, error)) error {
	data, err := ReadFile(path)
	if err != nil {
		return err
	}
	doc, err := Object(data, path)
	if err != nil {
		return err
	}
	seen := 0
	for k := range doc.ForEach {
		if strings.EqualFold(k.Str, name) {
			name = k.Str
			seen++
		}
	}
	if seen > 1 {
		return fmt.Errorf("%s sets %q more than once; keep one by hand", path, name)
	}
	edited, err := change(doc.Raw, gjson.Escape(name))
	if err != nil || edited == doc.Raw {
		return err
	}
	mode := os.FileMode(0o600)
	if filepath.Base(path) == RepoFile {
		mode = 0o644
	} else {
		path = linkTarget(path) // a dotfile manager's link stays a link
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(path, []byte(edited), mode)
}

// linkTarget follows path for as long as it is a link, to a file that need not exist yet.
func linkTarget(path string) string {
	const maxLinks = 40 // Linux's limit; a loop has already failed the read
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}
