package store

import (
	"errors"
	"os"
	"path/filepath"
)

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
