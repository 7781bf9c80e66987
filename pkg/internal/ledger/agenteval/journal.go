package agenteval

import (
	"context"
	"fmt"
	"os"
	"time"

	"blind-review/pkg/internal/base/store"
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

// appendLines is store.AppendLines with the next step in its error.
func appendLines(path string, data []byte) error {
	if err := store.AppendLines(path, data); err != nil {
		return fmt.Errorf("cannot append to %s (%w); free some space, or check that it is writable", path, err)
	}
	return nil
}
