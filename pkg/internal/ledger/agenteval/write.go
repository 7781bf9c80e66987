package agenteval

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"
)

// Writer holds the ledger's lock, and the ledger as it was when the lock was taken.
type Writer struct {
	*Ledger
	unlock func()
}

// Lock reads the ledger once other writers have done. The caller closes it.
func Lock() (*Writer, error) {
	unlock := lock(Path())
	l, err := Read()
	if err != nil {
		unlock()
		return nil, err
	}
	return &Writer{l, unlock}, nil
}

// Close lets the next writer in.
func (w *Writer) Close() { w.unlock() }

// Append writes, in order and in one step, the records that the ledger lacks, and returns them. A
// record without an id gets a random one. A verdict is left out with its finding if both are given.
func (w *Writer) Append(records ...Record) (added []Record, err error) {
	if len(w.ids) == 0 {
		renameLegacy()
	}
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	repeats := map[string]bool{}
	for _, r := range records {
		h := r.header()
		h.SchemaVersion, h.Type = 1, r.kind()
		if h.ID == "" {
			h.ID = uuid.NewString()
		}
		if v, ok := r.(*Verdict); w.Has(h.ID) || ok && repeats[v.FindingID] {
			repeats[h.ID] = true
			continue
		}
		if err := enc.Encode(r); err != nil {
			return nil, err
		}
		w.ids[h.ID], added = true, append(added, r)
	}
	if len(added) == 0 {
		return nil, nil
	}
	if err := appendLines(Path(), data.Bytes()); err != nil {
		return nil, err
	}
	return added, nil
}

// renameLegacy moves aside a ledger that has lines, but no v1 record of any type. It does so once:
// if the name is taken, the old lines stay where they are.
func renameLegacy() {
	hasLines, hasV1 := false, false
	err := eachLine(Path(), func(_ int, line []byte) {
		_, err := decode(line)
		hasLines, hasV1 = true, hasV1 || !errors.Is(err, errNotObject) && !errors.Is(err, errNotV1)
	})
	if err != nil || !hasLines || hasV1 {
		return
	}
	legacy := filepath.Join(filepath.Dir(Path()), "findings.legacy.jsonl")
	if _, err := os.Lstat(legacy); errors.Is(err, fs.ErrNotExist) {
		_ = os.Rename(Path(), legacy) // if it fails, readers skip the old lines
	}
}

// Append opens the ledger for one call of Writer.Append.
func Append(records ...Record) (added []Record, err error) {
	w, err := Lock()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	return w.Append(records...)
}

// Decide is a person's verdict on f, timed so that it stands over the last even if the clock has gone back.
func (f *Finding) Decide(status Status) *Verdict {
	v := &Verdict{FindingID: f.ID, Verdict: status, DecidedAt: time.Now().UnixMilli()}
	if f.Decision != nil && !f.Decision.Auto {
		v.DecidedAt = max(v.DecidedAt, f.Decision.DecidedAt+1)
	}
	return v
}
