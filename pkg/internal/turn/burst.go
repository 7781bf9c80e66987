package turn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

// Burst is the latest edits, which the types check has not been given yet. It is kept apart from the trail and
// the pending work, so that checking edits while the turn runs takes nothing from the review at its end.
type Burst struct{ session *Session }

// Burst returns the session's current burst.
func (s *Session) Burst() Burst { return Burst{s} }

func (b Burst) path(elem ...string) string { return b.session.Path("burst", filepath.Join(elem...)) }

// Add records an edit of the file at path, if that is one of root's that a reviewer may see. isLatest,
// which is nil otherwise, reports whether no edit has been added since.
func (b Burst) Add(ctx context.Context, root, path string, before Version) (isLatest func() bool, err error) {
	name, inside := change.Within(root, change.Real(path))
	if !inside || !access.Reviewable(name) || glob.Match(".git", name) || !before.Known {
		return nil, nil
	}
	unlock, err := store.Lock(ctx, b.path("lock"), lockWait)
	if err != nil {
		return nil, err
	}
	defer unlock()
	file := b.path("edits", store.Key(root+"\x00"+name))
	editID := fmt.Sprint(os.Getpid(), time.Now().UnixNano())
	if !exists(file) {
		err = store.Write(file, append([]byte(root+"\x00"+name+"\x00"), before.encode()...))
	}
	return func() bool {
		latest, _ := store.Read(b.path("latest"))
		return string(latest) == editID
	}, errors.Join(err, store.Write(b.path("latest"), []byte(editID)))
}

// Take returns root's edited files, from before the burst to now, and starts a new burst.
func (b Burst) Take(ctx context.Context, root string) (*change.Change, error) {
	unlock, err := store.Lock(ctx, b.path("lock"), lockWait)
	if err != nil {
		return nil, err
	}
	defer unlock()
	c := &change.Change{Root: root, Base: "before the edits", Target: "the latest edits"}
	entries, _ := os.ReadDir(b.path("edits"))
	for _, e := range entries {
		data, _ := store.Read(b.path("edits", e.Name()))
		parts := bytes.SplitN(data, []byte{0}, 3)
		if len(parts) < 3 || string(parts[0]) != root {
			continue
		}
		name, before := string(parts[1]), decodeVersion(parts[2])
		if head, _ := change.ReadWithin(root, name); head != nil && before.Known {
			c.Files = append(c.Files, change.File{Path: name, Base: before.Data, Head: head})
		}
	}
	c.Sort()
	return c, os.RemoveAll(b.path("edits"))
}
