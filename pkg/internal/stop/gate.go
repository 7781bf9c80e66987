package stop

import (
	"fmt"
	"slices"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/turn"
)

// gate keeps for the agent the findings that call for a block, and tells the user of the others that matter.
func (t *turnEnd) gate(result *review.Result, settings *config.Config) {
	root := result.Repo
	gate := review.Gate{Threshold: review.Severity(settings.BlockOn), Known: func(f review.Finding) bool {
		return slices.ContainsFunc(t.reported, func(r turn.Reported) bool { return !r.Undelivered && repeats(root, f, r) })
	}}
	defects := slices.DeleteFunc(slices.Clone(result.Findings), func(f review.Finding) bool { return f.Suggestion || f.Dismissed })
	block, rest := gate.Split(defects)
	t.reported = slices.DeleteFunc(t.reported, func(r turn.Reported) bool { // the later words take its place
		return r.Undelivered && slices.ContainsFunc(block, func(f review.Finding) bool { return repeats(root, f, r) })
	})
	for _, f := range block {
		t.reported, t.found = append(t.reported, toReport(result, f)), append(t.found, f.ID)
	}

	var untrue, requested, passed, refuted []string
	for _, f := range defects {
		if isAgainstClosing(f) {
			untrue = append(untrue, fmt.Sprintf("%s against %s", inert.Quote(f.Against.Quote, 140), t.claim(root, f)))
		}
	}
	for _, f := range rest {
		switch {
		case f.Verdict == review.Requested:
			requested = append(requested, t.claim(root, f))
		case isAgainstClosing(f):
		case f.Severity == review.Low:
			f.Path = t.path(root, f.Path)
			t.minor = append(t.minor, f)
		default:
			passed = append(passed, fmt.Sprintf("%s (%s, %s)", t.claim(root, f), f.Severity, whyNoBlock(gate, f)))
		}
	}
	for _, f := range result.Refuted {
		if f.Agreed && f.Severity == review.High {
			refuted = append(refuted, t.claim(root, f))
		}
	}
	t.tellList(untrue, "the code does not bear out what the agent said: %s.")
	t.tellList(requested, "what you asked for has a consequence: %s.")
	t.tellList(passed, report.Count(len(passed), "finding")+" did not block: %s; see `/blind-review last`.")
	t.tellList(refuted, "both reviewers reported, and the verifier refuted: %s; see `/blind-review last`.")
}

func isAgainstClosing(f review.Finding) bool {
	return f.Against != nil && f.Against.Source == review.FromClosing
}

func whyNoBlock(gate review.Gate, f review.Finding) string {
	switch {
	case gate.Known(f):
		return "already reported"
	case f.Severity.Rank() < gate.Threshold.Rank():
		return "below block_on"
	}
	return "verifier unsure"
}

// place is where a finding of some root is, for the user.
func (t *turnEnd) place(root string, f review.Finding) string {
	f.Path = t.path(root, f.Path)
	return report.Place(f)
}

// claim is a finding's place and claim, for the user.
func (t *turnEnd) claim(root string, f review.Finding) string {
	return t.place(root, f) + " " + inert.Quote(f.Claim, 160)
}

// tellList tells the user of the items, if there are any.
func (t *turnEnd) tellList(items []string, format string) {
	if len(items) > 0 {
		t.reply.Tell(format, list(items))
	}
}
