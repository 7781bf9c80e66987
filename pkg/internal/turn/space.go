package turn

import (
	"math/rand/v2"
	"os"
	"time"

	"blind-review/pkg/internal/base/store"
)

const (
	maxStore   = 200 << 20 // for all sessions, leaving room under 256 MB for the small writes between two measures
	smallWrite = 128 << 10
	keepFor    = 7 * 24 * time.Hour // so that a session can be resumed
)

// hasRoom reports whether n more bytes fit in the store. Measuring it is slow, so small writes do
// that only about once in smallWrite bytes, unless the last measure found it full.
func hasRoom(n int) bool {
	mark := store.Path("turns.full")
	if n == 0 || !exists(mark) && n < rand.IntN(smallWrite) {
		return true
	}
	size := store.Size(store.Path("turns"))
	if size < maxStore-smallWrite {
		_ = os.Remove(mark)
	} else {
		_ = store.Write(mark, nil)
	}
	return size+int64(n) < maxStore
}

// sweep removes the state of sessions that are long over.
func sweep() {
	store.Sweep(store.Path("turns"), keepFor)
}
