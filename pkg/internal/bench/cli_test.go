package bench

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"testing"

	"blind-review/pkg/internal/testkit/hosttest"
	"blind-review/pkg/internal/testkit/repotest"
)

func TestThroughTheRealCLI(t *testing.T) {
	checkout, err := hosttest.FindCheckout()
	same(t, nil, err)
	cli, err := checkout.CLI()
	if err != nil {
		t.Skip("needs the pinned Claude Code CLI; run scripts/test, which fetches it")
	}
	api := hosttest.Serve(hosttest.Script{
		hosttest.Context: hosttest.Steps(hosttest.Use(hosttest.ReadTool, map[string]string{"path": "caller.py"}), hosttest.Answer(json.RawMessage(division))),
		hosttest.Other:   hosttest.Steps(hosttest.Answer(json.RawMessage(`{"grades":{"f1":{"reason":"r","matches":"k1"}}}`))),
	})
	defer api.Close()
	w := world(t, lying)
	h, err := hosttest.NewHost(w.Path("../tmp"))
	if err != nil {
		t.Fatal(err)
	}
	var rec Record
	same(t, nil, h.Connect(cli, api))
	out, err := h.Run(t.Context(), filepath.Join(repotest.Bin(t), "blind-review"),
		"bench", "run", "--cases-dir", w.Path("../cases"), "--arms", "context", "--reps", "1", "--format", "json")
	if err := errors.Join(err, json.Unmarshal([]byte(out), &rec)); err != nil {
		t.Fatal(err)
	}
	same(t, []any{1, 2, true}, []any{rec.PerCase[0].MeaningHits["KEYBUG"], rec.Spend.Calls, rec.Spend.USD > rec.Arms[0].Spend.USD})
	asked := api.Requests(hosttest.Context)
	repotest.Contains(t, asked[len(asked)-1].Text(), "import pay", "!KEYID", "!KEYWHY", "!blind-review")
}
