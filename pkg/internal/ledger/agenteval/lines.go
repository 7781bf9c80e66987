package agenteval

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"

	"blind-review/pkg/internal/base/store"
)

const (
	maxLine  = 64 << 20 // bounds the memory that one line can take; the rest of a longer one is dropped
	lockWait = 5 * time.Second
)

// eachLine visits the lines of a log that are not blank. It splits on line feeds alone. A log that does not exist has none.
func eachLine(path string, visit func(number int, line []byte)) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; it must be a file of JSON lines", path)
	case !info.Mode().IsRegular():
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	r := bufio.NewReader(unicode.UTF8BOM.NewDecoder().Reader(f))
	var line []byte
	for number := 1; ; {
		part, err := r.ReadSlice('\n')
		line = append(line, part[:min(len(part), maxLine-len(line))]...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		text := bytes.TrimSpace(bytes.TrimLeft(line, "\x00")) // a power cut can leave zeros before the next record
		if len(text) > 0 {
			visit(number, text)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		number, line = number+1, line[:0]
	}
}

// scan gives read each line of a log, and words a warning for each reason for which it refused some.
func scan(path string, read func(line []byte) error) (warnings []string, err error) {
	var reasons []error
	first, count := map[error]int{}, map[error]int{}
	err = eachLine(path, func(number int, line []byte) {
		why := read(line)
		if why != nil && count[why] == 0 {
			reasons, first[why] = append(reasons, why), number
		}
		count[why]++
	})
	for _, why := range reasons {
		others := ""
		if count[why] > 1 {
			others = fmt.Sprintf(" and %d more like it", count[why]-1)
		}
		warnings = append(warnings, fmt.Sprintf("%s: skipped line %d%s: %v", path, first[why], others, why))
	}
	return warnings, err
}

// lock keeps other writers of a log from adding the same record. An append is safe without it,
// so a lock that cannot be had costs time and never a record.
func lock(path string) (unlock func()) {
	unlock, err := store.Lock(context.Background(), store.Path("locks", store.Key(path)+".lock"), lockWait)
	if err != nil {
		return func() {}
	}
	return unlock
}

// appendLines is store.AppendLines with the next step in its error.
func appendLines(path string, data []byte) error {
	if err := store.AppendLines(path, data); err != nil {
		return fmt.Errorf("cannot append to %s (%w); free some space, or check that it is writable", path, err)
	}
	return nil
}
