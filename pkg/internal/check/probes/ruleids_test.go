package probes

import (
	"strings"
	"testing"
)

func TestDeclaredIDs(t *testing.T) {
	for text, want := range map[string]string{
		"Never call eval.": "",
		"- SEC-3 - y\n- `SEC-5` w\n  - SEC-7: nested\n* SEC-8. v\n1. SEC-9) u\n- **R2** long": "SEC-3 SEC-5 SEC-7 SEC-8 SEC-9 R2",
		"# Rules\n## no-eval: why\n## `no_exec`\n## SEC-API-001 Title":                        "no-eval no_exec SEC-API-001",
		"Never.\n```js\nconst u = {id: 5}\n```\n~~~\nid: 6\n~~~":                              "",
		"# Style\nNote: be brief.\n- Prefer well-named things.\nuser_id: x":                   "",
		"---\nid: NO-EVAL\nseverity: high\n---\nNever call it.":                               "NO-EVAL",
		"rules:\n  - id: 'a1'\n    text: x\n  - ID: naming":                                   "a1 naming",
		`[{"id":"R1","text":"x"},{"id":"R2"}]`:                                                "R1 R2",
	} {
		if got := strings.Join(declaredIDs(text), " "); got != want {
			t.Errorf("%q declares %q, want %q", text, got, want)
		}
	}
}
