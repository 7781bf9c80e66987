package access

import (
	"os"
	"path"
	"path/filepath"

	"blind-review/pkg/internal/change"
)

// copies knows a new file that is a closed one under another name. It knows the secrets and
// the removed closed files of the change, and the secrets that lie at the root or beside a new file.
type copies struct {
	root   string
	traces map[uint32]bool
	looked map[string]bool
}

func newCopies(root string) *copies {
	return &copies{root, map[uint32]bool{}, map[string]bool{}}
}

func (c *copies) note(traces ...[]uint32) {
	for _, list := range traces {
		for _, sum := range list {
			c.traces[sum] = true
		}
	}
}

func (c *copies) look(dir string) {
	if c.looked[dir] {
		return
	}
	c.looked[dir] = true
	entries, _ := os.ReadDir(filepath.Join(c.root, dir))
	for _, e := range entries {
		if p := path.Join(dir, e.Name()); IsSecret(p) {
			data, _ := change.ReadWithin(c.root, p)
			c.note(Traces(data))
		}
	}
}

// is reports whether f is new, and at least half of its lines come from closed files.
func (c *copies) is(f change.File) bool {
	if f.Base != nil || isExample(f.Path) { // an example shares its harmless lines with the real file
		return false
	}
	c.look(".")
	c.look(path.Dir(f.Path))
	traces, shared := Traces(f.Head), 0
	for _, sum := range traces {
		if c.traces[sum] {
			shared++
		}
	}
	return shared > 0 && 2*shared >= len(traces)
}
