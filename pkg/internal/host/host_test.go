package host

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzReadEvent(f *testing.F) {
	for _, seed := range []string{`{"session_id":"s","cwd":"/a"}`, `{"session_id":"../x","a":{"b":"}"}}` + "\r\n", `{`, `[{}]`, "\ufeff{}", `{"session_id":{}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		e, err := ReadEvent(bytes.NewReader(input))
		if err != nil {
			return
		}
		if !e.IsObject() || strings.Contains(e.Session().Path(), "..") {
			t.Fatalf("accepted %q, with state in %s", input, e.Session().Path())
		}
		if slow, err := ReadEvent(iotest.OneByteReader(bytes.NewReader(input))); err != nil || slow.Get("session_id").Str != e.Get("session_id").Str {
			t.Fatalf("%q reads otherwise a byte at a time: %v", input, err)
		}
	})
}

func TestEndlessNestingIsRefused(t *testing.T) {
	if _, err := ReadEvent(strings.NewReader(`{"session_id":"s","a":` + strings.Repeat("[", 16<<20) + "}")); err == nil {
		t.Error("accepted")
	}
}

func FuzzAReplyIsOneLineOfText(f *testing.F) {
	f.Add("a\nb\x1b[2J", "é\u2028")
	f.Add("", "")
	f.Fuzz(func(t *testing.T, first, second string) {
		var r, back Reply
		var out bytes.Buffer
		r.Tell("%s", first)
		r.Tell("%s", second)
		r.Write(&out)
		if err := json.Unmarshal(out.Bytes(), &back); err != nil || back != r || strings.ContainsAny(r.Message, "\n\r\x1b\u2028") {
			t.Fatalf("%q became %q: %v", r.Message, back.Message, err)
		}
	})
}
