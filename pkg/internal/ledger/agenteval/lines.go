package agenteval

import (
	"bufio"
	"errors"
	"io"
	"runtime"
	"strings"
)

// maxLine bounds the memory that one line can take. The rest of a longer one is dropped.
const maxLine = 64 << 20

type line struct {
	text       string // without the spacing around it
	number     int    // counted from where the reading began
	start, end int64
	whole      bool // it ends in a line feed
}

// eachLine visits the lines of f[from:to] that are not blank. It splits on line feeds alone.
func eachLine(f io.ReaderAt, from, to int64, visit func(line)) error {
	r := bufio.NewReaderSize(io.NewSectionReader(f, from, to-from), int(min(to-from+1, 256<<10)))
	var long []byte
	for l := (line{start: from, end: from}); ; {
		part, err := r.ReadSlice('\n')
		l.end += int64(len(part))
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, part[:min(len(part), maxLine-len(long))]...)
			continue
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if long != nil {
			part, long = append(long, part...), nil
		}
		l.number, l.whole = l.number+1, err == nil
		if l.text = trim(string(part)); l.text != "" {
			visit(l)
		}
		if l.start = l.end; !l.whole {
			return nil
		}
	}
}

// trim also drops an editor's byte order mark, and the zeros that a power cut can leave before the next record.
func trim(text string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(text, "\x00"), "\ufeff"))
}

type parsed[T any] struct {
	line
	value T
	err   error
}

// parseLines parses the lines of f[:size] on several cores, and visits them in order on this one.
func parseLines[T any](f io.ReaderAt, size int64, parse func(string) (T, error), visit func(parsed[T])) (err error) {
	const batchBytes, batchLines = 256 << 10, 512
	queue := make(chan chan []parsed[T], min(2*runtime.GOMAXPROCS(0), 8))
	go func() {
		defer close(queue)
		var batch []parsed[T]
		send := func() {
			lines, done := batch, make(chan []parsed[T], 1)
			queue <- done
			go func() {
				for i := range lines {
					lines[i].value, lines[i].err = parse(lines[i].text)
				}
				done <- lines
			}()
			batch = make([]parsed[T], 0, len(lines))
		}
		err = eachLine(f, 0, size, func(l line) {
			if batch = append(batch, parsed[T]{line: l}); len(batch) == batchLines || l.end-batch[0].start > batchBytes {
				send()
			}
		})
		send()
	}()
	for done := range queue {
		for _, l := range <-done {
			visit(l)
		}
	}
	return err
}
