package agenteval

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"io"
	"iter"
	"os"
)

// entry is what the index knows of one line.
type entry struct {
	id, key uint64 // hashes; what the key is of depends on the kind
	offset  int64
	length  uint32
	kind    uint32
}

const entrySize = 32

// index has an entry for each record of a log, in fixed-size rows that need no parsing.
type index []byte

func (x index) add(e entry) index {
	le := binary.LittleEndian
	return le.AppendUint32(le.AppendUint32(le.AppendUint64(le.AppendUint64(le.AppendUint64(x, e.id), e.key), uint64(e.offset)), e.length), e.kind)
}

func (x index) all() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for le, row := binary.LittleEndian, x; len(row) >= entrySize; row = row[entrySize:] {
			if !yield(entry{le.Uint64(row), le.Uint64(row[8:]), int64(le.Uint64(row[16:])), le.Uint32(row[24:]), le.Uint32(row[28:])}) {
				return
			}
		}
	}
}

func hash(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		_, _ = io.WriteString(h, part)
		_, _ = h.Write([]byte{0})
	}
	return h.Sum64()
}

// indexVersion changes with the meaning of an entry.
const indexVersion = 2

// stamp opens the index's file, and says which state of the log it describes.
type stamp struct {
	Version  uint32
	RowsSum  uint32
	Rows     int64  // in bytes
	Covered  int64  // how much of the log is indexed
	Modified int64  // the log's time, when it was that long
	Sample   uint32 // of the covered part
}

// updateIndex returns the index of log[:size]. It keeps a copy at path, unless that is empty, and
// reads only the part of the log that the copy lacks. A copy that is damaged, or of a log that has
// been edited or replaced, is built again.
func updateIndex(path string, log *os.File, size int64, describe func(string) (entry, bool)) (index, error) {
	info, err := log.Stat()
	if err != nil {
		return nil, err
	}
	modified := info.ModTime().UnixNano()
	s, x := readIndex(path)
	if s.Covered > size || s.Covered == size && s.Modified != modified || s.Sample != sample(log, s.Covered) {
		s, x = stamp{}, nil
	}
	was := s
	err = eachLine(log, s.Covered, size, func(l line) {
		if e, ok := describe(l.text); ok {
			e.offset, e.length = l.start, uint32(min(l.end-l.start, maxLine))
			x = x.add(e)
		}
		if l.whole { // a last line may be unfinished, so it is read again next time
			s.Covered, s.Rows = l.end, int64(len(x))
		}
	})
	if err != nil || s == was || path == "" {
		return x, err
	}
	added := x[was.Rows:s.Rows]
	s.Version, s.RowsSum = indexVersion, crc32.Update(s.RowsSum, crc32.IEEETable, added)
	s.Modified, s.Sample = modified, sample(log, s.Covered)
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err == nil { // a failure only costs the next writer time
		if _, err := f.WriteAt(added, int64(binary.Size(s))+was.Rows); err == nil {
			_ = binary.Write(f, binary.LittleEndian, s)
		}
		_ = f.Close()
	}
	return x, nil
}

func readIndex(path string) (s stamp, x index) {
	data, _ := os.ReadFile(path)
	if binary.Read(bytes.NewReader(data), binary.LittleEndian, &s) != nil {
		return stamp{}, nil
	}
	rows := data[binary.Size(s):]
	if s.Version != indexVersion || s.Covered < 0 || s.Rows < 0 || s.Rows > int64(len(rows)) || crc32.ChecksumIEEE(rows[:s.Rows]) != s.RowsSum {
		return stamp{}, nil
	}
	return s, rows[:s.Rows]
}

// sample is a checksum of both ends of log[:size]. An edit anywhere that changes a length moves the last of them.
func sample(log io.ReaderAt, size int64) (sum uint32) {
	part := make([]byte, min(size, 4096))
	for _, at := range []int64{0, size - int64(len(part))} {
		n, _ := log.ReadAt(part, at)
		sum = crc32.Update(sum, crc32.IEEETable, part[:n])
	}
	return sum
}
