// Package outdir is the folders that --out names: stripped files, diffs, and a mechanical review's
// units and results, with a manifest of what became of each file.
package outdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/strip"
)

// Manifest is manifest.json.
type Manifest struct {
	Repo  string  `json:"repo,omitempty"`
	Base  string  `json:"base,omitempty"`
	Mode  string  `json:"mode,omitempty"`
	Files []Entry `json:"files"`
}

// Entry says what became of one file.
type Entry struct {
	Path     string `json:"path"`
	Action   string `json:"action"`
	BasePath string `json:"base_path,omitempty"`
	Unit     string `json:"unit,omitempty"`
}

const (
	stripped      = "stripped"
	omittedDoc    = "omitted-doc"
	skippedBinary = "skipped-binary"
	noCodeChange  = "no-code-change"
)

func (m *Manifest) write(out string) error {
	if m.Files == nil {
		m.Files = []Entry{}
	}
	return store.WriteJSON(filepath.Join(out, "manifest.json"), m)
}

func skipped(why change.Skip) string { return fmt.Sprintf("skipped (%s)", why) }

// action words the outcome of stripping. A file is verbatim if it is text that could not be stripped.
func action(err error) (words string, verbatim bool) {
	invalid, isInvalid := errors.AsType[*strip.ValidationError](err)
	switch {
	case err == nil:
		return stripped, false
	case errors.Is(err, strip.ErrBinary):
		return skippedBinary, false
	case errors.Is(err, strip.ErrUndecodable):
		return "skipped-undecodable", false
	case errors.Is(err, strip.ErrTooLarge):
		return skipped(change.TooLarge), false
	case errors.Is(err, strip.ErrUnknownLanguage):
		return "copied-verbatim (unknown language)", true
	case isInvalid:
		return fmt.Sprintf("copied-verbatim (strip validation failed: %s)", invalid.Reason), true
	}
	return "copied-verbatim (parse error)", true
}

// CheckOutside refuses an out folder inside the repo, where it would join the change, or around
// it, where clearing it could reach the repo.
func CheckOutside(out, repo string) error {
	real := change.Real(out)
	_, inside := change.Within(repo, real)
	if _, around := change.Within(real, repo); inside || around {
		return fmt.Errorf("--out %s is inside the repo %s, or around it; choose a folder apart from it", out, repo)
	}
	return nil
}

// clean removes an earlier run's folders.
func clean(out string, folders ...string) error {
	for _, name := range folders {
		if err := os.RemoveAll(filepath.Join(out, name)); err != nil {
			return err
		}
	}
	return nil
}
