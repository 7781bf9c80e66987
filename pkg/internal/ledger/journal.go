package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"blind-review/pkg/internal/store"
)

const lockWait = 5 * time.Second

// journal is a log that is open for appending, with an index that is up to date.
type journal struct {
	path   string
	file   *os.File // for reading; nil if there was no log
	size   int64
	index  index
	unlock func()
}

// openJournal takes the log's lock, and indexes with describe whatever has been appended since the last time.
// The lock keeps out repeats and guards the index's file. An append is safe without it, so a
// lock that cannot be had costs time and never a record.
func openJournal(path string, describe func(line string) (entry, bool)) (*journal, error) {
	j := &journal{path: path, unlock: func() {}}
	indexPath := store.Path("index", store.Key(path))
	unlock, lockErr := store.Lock(context.Background(), indexPath+".lock", lockWait)
	if lockErr == nil {
		j.unlock = unlock
	} else {
		indexPath = ""
	}
	var err error
	if j.file, j.size, err = openLog(path); j.file != nil {
		j.index, err = updateIndex(indexPath, j.file, j.size, describe)
	}
	if err != nil {
		j.close()
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return j, nil
}

func (j *journal) close() {
	if j.file != nil {
		_ = j.file.Close()
	}
	j.unlock()
}

// line reads the line that an entry stands for.
func (j *journal) line(e entry) string {
	data := make([]byte, e.length)
	n, _ := j.file.ReadAt(data, e.offset) // a short line will not parse
	return trim(string(data[:n]))
}

// AppendLines adds whole lines to the file at path in one write, which no other append can split.
// A torn last line is ended first, so that it cannot take the next one with it.
func AppendLines(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(appendTo(f, data), f.Close())
}

// appendLines is AppendLines with the next step in its error.
func appendLines(path string, data []byte) error {
	if err := AppendLines(path, data); err != nil {
		return fmt.Errorf("cannot append to %s (%w); free some space, or check that it is writable", path, err)
	}
	return nil
}

func appendTo(f *os.File, data []byte) error {
	before, err := f.Stat()
	if err != nil {
		return err
	}
	if last := []byte{0}; before.Size() > 0 {
		if _, err := f.ReadAt(last, before.Size()-1); err != nil || last[0] != '\n' {
			data = append([]byte{'\n'}, data...)
		}
	}
	n, err := f.Write(data)
	if err != nil && n > 0 {
		// Take back the part that fitted, unless another writer's record has come after it.
		if after, statErr := f.Stat(); statErr == nil && after.Size() == before.Size()+int64(n) {
			_ = f.Truncate(before.Size()) // if it stays, readers skip it
		}
	}
	return err
}
