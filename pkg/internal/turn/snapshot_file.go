package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"blind-review/pkg/internal/base/store"
)

// save writes the snapshot. If the store is full the copies are left out, and a file that then changes is named as a gap.
func (s *snapshot) save(ctx context.Context, path string) error {
	if s.size >= smallWrite {
		unlock, err := store.Lock(ctx, store.Path("turns.lock"), lockWait)
		if err != nil {
			return err
		}
		defer unlock()
		sweep()
	}
	if !hasRoom(s.size) {
		s.dropCopies()
	}
	head := stored{Snapshot: s, Files: make([][]storedFile, len(s.Trees))}
	parts := [][]byte{nil, {'\n'}}
	for i, t := range s.Trees {
		for p, e := range t.Files {
			head.Files[i] = append(head.Files[i], storedFile{[]byte(p), len(e.Data), e})
			parts = append(parts, e.Data)
		}
	}
	var err error
	parts[0], err = json.Marshal(head)
	if err != nil {
		return err
	}
	return store.Write(path, bytes.Join(parts, nil))
}

// stored is the first line of a snapshot's file. The copies follow it, in the same order.
type stored struct {
	Snapshot *snapshot
	Files    [][]storedFile // by tree
}

type storedFile struct {
	Path   []byte // which need not be UTF-8
	Length int
	Entry  entry
}

func (s *snapshot) dropCopies() {
	for _, t := range s.Trees {
		for p, e := range t.Files {
			t.Files[p] = entry{Size: e.Size, Time: e.Time}
		}
	}
}

func loadSnapshot(path string) (*snapshot, error) {
	data, err := store.Read(path)
	if err != nil {
		return nil, err
	}
	var head stored
	line, copies, _ := bytes.Cut(data, []byte{'\n'})
	damaged := errors.New("the snapshot is damaged")
	err = json.Unmarshal(line, &head)
	if err != nil || head.Snapshot == nil || len(head.Files) == 0 || len(head.Files) != len(head.Snapshot.Trees) {
		return nil, damaged
	}
	for i, t := range head.Snapshot.Trees {
		t.Files = make(map[string]entry, len(head.Files[i]))
		for _, f := range head.Files[i] {
			if f.Length < 0 || f.Length > len(copies) {
				return nil, damaged
			}
			f.Entry.Data, copies = copies[:f.Length:f.Length], copies[f.Length:]
			t.Files[string(f.Path)] = f.Entry
		}
	}
	head.Snapshot.size = len(data)
	return head.Snapshot, nil
}
