package host

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxInput  = 64 << 20
	inputWait = 3 * time.Second
)

// ErrNotAnObject is the error for input that has ended without being a JSON object.
var ErrNotAnObject = errors.New("the hook's input is not a JSON object")

// Input is the top-level members of a hook's input.
type Input map[string]gjson.Result

// Fields walks the input once: a Write's holds the whole file twice, and each lookup by path would scan it again.
func Fields(data []byte) Input {
	in := Input{}
	for key, value := range gjson.ParseBytes(data).ForEach {
		in[key.Str] = value
	}
	return in
}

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
			return nil, ErrNotAnObject
		}
	}
}
