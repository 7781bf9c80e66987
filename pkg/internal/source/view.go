package source

import (
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
)

// View returns the open tree in one of the two views that reviewers get. A file is stripped when it is read.
func View(open *access.Tree, view access.View) *access.Tree {
	if view == access.AsWritten {
		t := *open
		t.Read = func(name string) []byte { return Masked(name, open.Read(name)) }
		return &t
	}
	t := *open
	t.View = view
	t.Files = sync.OnceValues(func() ([]string, error) {
		names, err := open.Files()
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return change.IsDoc(name, nil) }), err
	})
	t.Read = func(name string) []byte {
		raw := open.Read(name)
		text, _ := Read(name, raw)
		if text == nil || text.Err != nil || change.IsDoc(name, raw) {
			return nil
		}
		return []byte(strings.Join(text.Code, "\n") + "\n")
	}
	return &t
}
