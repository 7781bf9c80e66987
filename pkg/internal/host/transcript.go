package host

import (
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// LatestRecords gives the records near the end of a transcript in JSON Lines, newest first.
func LatestRecords(transcript string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		for _, line := range slices.Backward(strings.Split(FileEnd(transcript, 4<<20), "\n")) {
			if strings.HasPrefix(line, "{") && !yield(gjson.Parse(line)) {
				return
			}
		}
	}
}

// AwaitRecord gives a host a moment to write the record that holds text: it may start a hook before its transcript has caught up.
func AwaitRecord(transcript, text string) {
	if _, err := os.Stat(filepath.Dir(transcript)); err != nil || transcript == "" { // the file itself may be yet to come
		return
	}
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if strings.Contains(FileEnd(transcript, 4<<20), text) {
			return
		}
	}
}

// FileStart is the first n bytes of a regular file, and empty for anything else.
func FileStart(path string, n int64) string {
	return filePart(path, n, func(int64) int64 { return 0 })
}

// FileEnd is likewise the last n bytes.
func FileEnd(path string, n int64) string {
	return filePart(path, n, func(size int64) int64 { return max(0, size-n) })
}

func filePart(path string, n int64, offset func(size int64) int64) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.NewSectionReader(f, offset(info.Size()), n))
	return string(data)
}
