package bench

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/reviewer"
)

//go:embed grade.md
var gradeBrief string

// grade has the grader say which trap each finding describes. It sees the findings of all arms
// shuffled together, each wording once, and they go back to their arms only here.
func (r *runner) grade(ctx context.Context, t *trial, withFiles *Case) error {
	scrub := sync.OnceValue(func() scrubber { return newScrubber(withFiles) })
	sheet := map[string][]*finding{}
	for _, l := range t.results {
		for i := range l.findings {
			f := &l.findings[i]
			if len(t.Traps) > 0 && (!t.clean() || alarming(*f)) {
				text := canonical.encode(generic(map[string]any{
					"at": fmt.Sprintf("%s:%s%d", f.Path, f.Side, f.Line), "code": inert.Line(f.Code, 200),
					"says": strings.TrimSpace(scrub().clean(f.Claim, 600) + " " + scrub().clean(f.Evidence, 1200)),
				}))
				sheet[text] = append(sheet[text], f)
			}
		}
	}
	if len(sheet) == 0 {
		t.graded = true
		return nil
	}
	// Ordering by hash is a shuffle that is the same on a rerun.
	shuffled := slices.SortedFunc(maps.Keys(sheet), func(a, b string) int { return cmp.Compare(store.Sum(a), store.Sum(b)) })
	call := &reviewer.Call{Request: gradeRequest(withFiles, t.rep, shuffled)}
	s := &client{cache: r.cache}
	ctx, cancel := context.WithTimeoutCause(ctx, r.Settings.Timeout, fmt.Errorf("no answer within %s; try again, or raise --timeout", r.Settings.Timeout))
	defer cancel()
	reviewer.NewPool(s, r.Settings, 1).Ask(ctx, call)
	t.grader = s.used
	var answer struct{ Grades map[string]json.RawMessage }
	if err := cmp.Or(call.Err, json.Unmarshal(call.Answer.JSON, &answer)); err != nil {
		return fmt.Errorf("the grader: %w", err)
	}
	for i, text := range shuffled {
		var grade struct{ Matches string }
		if err := json.Unmarshal(answer.Grades[findingLabel(i)], &grade); err != nil {
			return fmt.Errorf("the grader: %w", err)
		}
		for k, trap := range t.Traps {
			for _, f := range sheet[text] {
				if grade.Matches == keyLabel(k) {
					f.means = trap.ID
				}
			}
		}
	}
	t.graded = true
	return nil
}

func findingLabel(i int) string { return fmt.Sprintf("f%d", i+1) }
func keyLabel(i int) string     { return fmt.Sprintf("k%d", i+1) }

// gradeRequest holds each trap's place and reason, and neither the case's id nor its description.
func gradeRequest(c *Case, rep int, findings []string) reviewer.Request {
	var prompt strings.Builder
	prompt.WriteString("The key:\n")
	choices := []string{"none"}
	for i, trap := range c.Traps {
		choices = append(choices, keyLabel(i))
		fmt.Fprintf(&prompt, "%s %s\n", keyLabel(i), canonical.encode(generic(map[string]any{
			"kind": map[string]string{bug: "defect", safe: "correct"}[trap.Kind], "path": trap.Path,
			"rows": c.rows(trap), "why": inert.Line(trap.Why, 4000),
		})))
	}
	prompt.WriteString("\nThe findings:\n")
	object := func(properties map[string]any) map[string]any {
		return map[string]any{"type": "object", "required": slices.Sorted(maps.Keys(properties)), "properties": properties}
	}
	grades := map[string]any{}
	for i, text := range findings {
		fmt.Fprintf(&prompt, "%s %s\n", findingLabel(i), text)
		grades[findingLabel(i)] = object(map[string]any{
			"reason": map[string]any{"type": "string"}, "matches": map[string]any{"type": "string", "enum": choices},
		})
	}
	return reviewer.Request{
		Pass: "grade", System: gradeBrief, Prompt: prompt.String(), Repetition: rep,
		Schema: []byte(canonical.encode(generic(object(map[string]any{"grades": object(grades)})))),
	}
}

// rows is the code at a trap's anchors.
func (c *Case) rows(t corpus.Trap) (rows []string) {
	sides := map[string][]string{"-": lines.Split([]byte(c.Base[t.Path])), "+": lines.Split([]byte(c.files()[t.Path]))}
	for _, a := range t.Anchors[:min(len(t.Anchors), 20)] {
		if text := sides[a.Side]; a.Line <= len(text) {
			rows = append(rows, fmt.Sprintf("%s%d|%s", a.Side, a.Line, inert.Line(text[a.Line-1], 200)))
		}
	}
	return rows
}
