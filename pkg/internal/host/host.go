// Package host speaks Claude Code's side of things: what hooks are given and may answer, and its settings files.
package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/turn"
)

const (
	maxInput  = 64 << 20
	inputWait = 3 * time.Second
)

// Event is a hook's input.
type Event struct{ gjson.Result }

// ReadEvent reads one JSON object. It does not wait for r to be closed.
func ReadEvent(r io.Reader) (Event, error) {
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
		if got.err != nil {
			return Event{}, got.err
		}
		e := Event{gjson.ParseBytes(got.data)}
		if e.Get("session_id").Str == "" {
			return e, errors.New("the hook's input has no session_id")
		}
		return e, nil
	case <-time.After(inputWait):
		return Event{}, errors.New("the hook's input did not arrive")
	}
}

func readObject(r io.Reader) ([]byte, error) {
	var data []byte
	buf := make([]byte, 64<<10)
	for checked := 0; ; {
		n, err := r.Read(buf)
		if data = append(data, buf[:n]...); len(data) > maxInput {
			return nil, errors.New("the hook's input is over 64 MB")
		}
		// A full read is likely to be followed by more, so it is checked only as often as keeps the work linear.
		tail := strings.TrimSpace(string(data[max(0, len(data)-8):]))
		if strings.HasSuffix(tail, "}") && (err != nil || n < len(buf) || len(data) > 2*checked) {
			if checked = len(data); json.Valid(data) { // gjson's check recurses without limit
				return data, nil
			}
		}
		if err != nil {
			return nil, errors.New("the hook's input is not a JSON object")
		}
	}
}

// Session is the state of the session that the event belongs to.
func (e Event) Session() *turn.Session { return turn.Open(e.Get("session_id").Str) }

// Place is where the agent is.
func (e Event) Place() turn.Place {
	project := os.Getenv("CLAUDE_PROJECT_DIR")
	return turn.Place{Project: project, Cwd: cmp.Or(e.Get("cwd").Str, project, ".")}
}

// Reply is a Stop hook's output.
type Reply struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`        // for the agent
	Message  string `json:"systemMessage,omitempty"` // for the user
}

// Tell adds to the one line that the user sees.
func (r *Reply) Tell(format string, args ...any) {
	text := inert.Line(fmt.Sprintf(format, args...), 700)
	if r.Message == "" {
		r.Message = "blind-review: " + text
	} else if first, size := utf8.DecodeRuneInString(text); size > 0 {
		r.Message = strings.TrimSuffix(r.Message, ".") + ". " + string(unicode.ToUpper(first)) + text[size:]
	}
}

// Write prints the reply, if it says anything.
func (r Reply) Write(w io.Writer) {
	if r != (Reply{}) {
		_ = json.NewEncoder(w).Encode(r) // there is nowhere left to report a failure
	}
}
