package host

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"
)

const (
	maxInput  = 64 << 20
	inputWait = 3 * time.Second
)

// ReadInput reads a hook's input, which is one JSON object. It does not wait for r to be closed.
func ReadInput(r io.Reader) ([]byte, error) {
	type result struct {
		data []byte
		err  error
	}
	done := make(chan result, 1)
	go func() {
		data, err := readObject(r)
		done <- result{data, err}
	}()
	select {
	case got := <-done:
		return got.data, got.err
	case <-time.After(inputWait):
		return nil, errors.New("the hook's input did not arrive")
	}
}

func readObject(r io.Reader) ([]byte, error) {
	var data []byte
	buf := make([]byte, 64<<10)
	for checked := 0; ; {
		n, err := r.Read(buf)
		data = append(data, buf[:n]...)
		if len(data) > maxInput {
			return nil, errors.New("the hook's input is over 64 MB")
		}
		// A full read is likely to be followed by more, so it is checked only as often as keeps the work linear.
		tail := strings.TrimSpace(string(data[max(0, len(data)-8):]))
		if strings.HasSuffix(tail, "}") && (err != nil || n < len(buf) || len(data) > 2*checked) {
			checked = len(data)
			if json.Valid(data) { // gjson's check recurses without limit
				return data, nil
			}
		}
		if err != nil {
			return nil, errors.New("the hook's input is not a JSON object")
		}
	}
}
