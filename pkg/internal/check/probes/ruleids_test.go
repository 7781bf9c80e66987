package probes

import (
	"slices"
	"strings"
	"testing"
)

func TestRuleIDs(t *testing.T) {
	for text, want := range map[string]string{
		"- id:\u00a0R1":    "R1",
		"Never call eval.": "rules",
		"- SEC-3 - y\n- `SEC-5` w\n- SEC-6 — q\n  - SEC-7: nested\n* SEC-8. v\n- SEC-9) u\n- `no-eval` ever": "SEC-3 SEC-5 SEC-6 SEC-7 SEC-8 SEC-9 no-eval",
		"SEC-3\n-----\n## SEC-API-001 Title\n## no-eval Never\n## 🔒 SEC-5: x\n## 1. SEC-6: y":                "SEC-3 SEC-API-001 no-eval SEC-5 SEC-6",
		"Never.\n```js\nconst u = {id: 5}\nuser_id: x\n```\n~~~\nid: 6\n~~~":                                 "rules",
		"# Style\nNote: be brief.\n- Prefer well-named things.":                                              "rules",
		"---\nid: NO-EVAL\nseverity: high\n---\nNever call it.":                                              "NO-EVAL",
		"rules:\n  - id: 'a1'\n    text: x\n  - ID: naming":                                                  "a1 naming",
		`[{"id":"R1","text":"x"},{"id":"R2"}]`:                                                               "R1 R2",
		"# Rules\n## no-eval: why\n## `no_exec`\n## SEC-2 Title":                                             "no-eval no_exec SEC-2",
		"- R1: short\n- **R2** long\n* [api.v2] stable":                                                      "R1 R2 api.v2",
		"| Rule | Text |\n|---|---|\n| DB-7 | No raw SQL |":                                                  "DB-7",
	} {
		if got := strings.Join(ruleIDs("x/rules.md", text), " "); got != want {
			t.Errorf("%q declares %q, want %q", text, got, want)
		}
	}
	if got := ruleIDs("no-eval.md", "id: SEC-1"); !slices.Equal(got, []string{"SEC-1", "no-eval"}) {
		t.Errorf("a rule's own file gives %q", got)
	}
}

func TestRuleIsNamedByItsWholeID(t *testing.T) {
	p := &rules{ids: []string{"R1", "R10", "api", "api.v2"}}
	for text, want := range map[string]string{"r10": "R10", "Breaks R1.": "R1", "R100": "", "rapid": "", "api.v2 and R1": "api.v2", "": ""} {
		if got := p.named(text); got != want {
			t.Errorf("%q names %q, want %q", text, got, want)
		}
	}
}
