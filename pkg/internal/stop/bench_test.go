package stop_test

import (
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func BenchmarkEditHookWhenOff(b *testing.B) {
	a := repotest.Repo(b).Agent("s")
	a.Prompt()
	event := repotest.Fields{"tool_name": "Write", "tool_input": repotest.Fields{"file_path": a.Path("a.py")}}
	for b.Loop() {
		a.Must(a.Hook("track types", event))
	}
}
