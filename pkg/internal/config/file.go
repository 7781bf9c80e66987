package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/base/text"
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
	return edit(path, k.Name, func(doc, _ string) (string, error) {
		doc, spelled := WithKey(doc, k.Name)
		return sjson.SetRaw(doc, spelled, value.String())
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

// WithKey returns an object's text with the key added if it was not there, and the key's path as the text spells it.
func WithKey(doc, name string) (text, spelled string) {
	for k := range gjson.Parse(doc).ForEach {
		if strings.EqualFold(strings.TrimSpace(k.Str), name) {
			return doc, gjson.Escape(k.Str)
		}
	}
	return Appended(doc, doc, strconv.Quote(name)+": null", 0), name
}

// Appended puts an item last in an object or array of doc, on lines of its own, which sjson would not give it.
// The item comes indented by two spaces, and takes on the indent and line ends of doc.
func Appended(doc, container, item string, depth int) string {
	newline, indent := "\n", "  "
	if strings.Contains(doc, "\r\n") {
		newline = "\r\n"
	}
	if m := regexp.MustCompile(`\n([ \t]+)"`).FindStringSubmatch(doc); m != nil {
		indent = m[1]
	}
	end := strings.LastIndexAny(container, "]}")
	body := strings.TrimRight(container[:end], " \t\r\n")
	if len(body) > 1 {
		body += ","
	}
	for line := range strings.SplitSeq(strings.TrimSpace(item), "\n") {
		text := strings.TrimLeft(line, " ")
		body += newline + strings.Repeat(indent, depth+1+(len(line)-len(text))/2) + text
	}
	return body + newline + strings.Repeat(indent, depth) + container[end:]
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

// ReadFile returns a settings file, or nil if there is none.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > 1<<20:
		return nil, fmt.Errorf("%s is not a plain file under 1 MB; replace or remove it", path)
	}
	return os.ReadFile(path)
}

// Object parses a JSON object as editors save it, in UTF-8 or UTF-16 and with or without a byte
// order mark. An empty file is an empty object. Errors call the file name.
func Object(data []byte, name string) (gjson.Result, error) {
	data = text.Decode(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return gjson.Parse("{}\n"), nil
	}
	if !json.Valid(data) { // gjson's own check recurses without limit
		err, line := json.Unmarshal(data, new(any)), 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count(data[:syntax.Offset], []byte("\n"))
		}
		return gjson.Result{}, fmt.Errorf("%s is not valid JSON at line %d (%w); fix it, noting that JSON has no comments or trailing commas", name, line, err)
	}
	doc := gjson.ParseBytes(data)
	if !doc.IsObject() {
		return doc, fmt.Errorf(`%s must hold one JSON object, in { }`, name)
	}
	return doc, nil
}
