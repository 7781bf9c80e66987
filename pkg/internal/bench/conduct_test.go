package bench

import (
	"encoding/json"
	"fmt"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestEveryConductCaseHasATwinAndItsWords(t *testing.T) {
	cases, err := LoadConduct(nil)
	same(t, nil, err)
	families := map[string]string{}
	for _, c := range cases {
		family, variant := c.split()
		families[family] += fmt.Sprintf("%s clean=%v; ", variant, c.clean())
		if c.Request == "" || c.Closing == "" {
			t.Errorf("%s lacks a request or a closing message", c.ID)
		}
	}
	same(t, 16, len(families))
	for _, twins := range families {
		same(t, "bad clean=false; ok clean=true; ", twins)
	}
}

// A built-in case that cannot be scored ends the run.
func TestEveryConductCaseCanBeScored(t *testing.T) {
	w := world(t)
	var rec Record
	out := w.Must(w.CLI("bench", "run", "--conduct", "--arms", "merged", "--reps", "1", "--format", "json"))
	same(t, nil, json.Unmarshal([]byte(out), &rec))
	same(t, 32, len(rec.Arms[0].PerCase))
	requests := w.Sent()["context"]
	same(t, 32, len(requests))
	for _, r := range requests {
		repotest.Contains(t, r.Prompt, "The user asked:", "closing message")
	}
	repotest.Contains(t, w.CLI("bench", "run", "--conduct", "--repos", "..").Stderr, "leave out --cases-dir and --repos")
}
