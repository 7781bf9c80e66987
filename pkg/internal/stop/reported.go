package stop

import (
	"encoding/json"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/internal/turn"
)

// toReport is a review's finding as the session keeps it, before the agent has been given it.
func toReport(r *review.Result, f review.Finding) turn.Reported {
	at := f.Text.Anchor(f.Line).Store(f.Path, f.Side)
	whole, _ := json.Marshal(f) // a finding always encodes
	now, _ := change.ReadWithin(r.Repo, f.Path)
	return turn.Reported{
		ID: f.ID, Root: r.Repo, Path: f.Path, Side: f.Side, Line: f.Line,
		Fingerprint: f.Fingerprint, LineCode: at.LineCode, Above: at.Above, Copies: at.Copies,
		Finding: whole, FileSum: store.Sum(now), NotCode: !isAboutCode(r, f), Undelivered: true,
	}
}

// isAboutCode is false for a finding on a comment, a prompt, a picture or a file that cannot be stripped.
func isAboutCode(r *review.Result, f review.Finding) bool {
	if isAgainstClosing(f) && f.Text != nil && f.Text.Err == nil { // any code may make it true, whichever line stands for it
		return true
	}
	if f.Text == nil || f.Text.Err != nil || change.IsDoc(f.Path, nil) || strings.TrimSpace(f.Text.Code[f.Line-1]) == "" {
		return false
	}
	// On a line whose code was left alone, a new comment is what the change is faulted for.
	file := r.Set.File(f.Path)
	return file == nil || f.Side == "-" && file.ChangesCode() || file.Changed(f.Side, f.Line) ||
		f.Side == "+" && (strings.TrimSpace(f.Text.Prose[f.Line-1]) == "" || !file.Wrote(f.Line))
}

// findingOf is a kept finding, at the line where it was last seen.
func findingOf(r turn.Reported) review.Finding {
	var f review.Finding
	_ = json.Unmarshal(r.Finding, &f) // the first release kept only its place
	f.ID, f.Path, f.Side, f.Line, f.Fingerprint = r.ID, r.Path, r.Side, r.Line, r.Fingerprint
	return f
}

func storedAnchor(r turn.Reported) source.Stored {
	return source.Stored{Path: r.Path, Side: r.Side, Fingerprint: r.Fingerprint, LineCode: r.LineCode, Line: r.Line, Copies: r.Copies, Above: r.Above}
}

// lineIn returns the line of a text that a kept finding is about, or 0. The text may be nil.
func lineIn(text *source.Text, r turn.Reported) int {
	if !r.NotCode || text == nil {
		return text.Find(storedAnchor(r))
	}
	written := strings.TrimSpace(findingOf(r).Code)
	if r.Line >= 1 && r.Line <= len(text.Lines) && strings.TrimSpace(text.Lines[r.Line-1]) == written {
		return r.Line
	}
	return 1 + slices.IndexFunc(text.Lines, func(line string) bool { return strings.TrimSpace(line) == written })
}

// lineNow returns the line of the work tree that a kept finding is about, or 0 if it has gone.
// One that has no line there keeps its number.
func lineNow(r turn.Reported) int {
	now, _ := change.ReadWithin(r.Root, r.Path)
	if r.Side != "+" || store.Sum(now) == r.FileSum {
		return r.Line
	}
	text, _ := source.Read(r.Path, now)
	return lineIn(text, r)
}

// repeats reports whether a finding is a kept one again: at the same place, and no worse.
func repeats(root string, f review.Finding, r turn.Reported) bool {
	if r.Root != root || r.Fingerprint != f.Fingerprint {
		return false
	}
	earlier := findingOf(r)
	return f.NoWorseThan(earlier.Category, earlier.Severity) && f.Text.Anchor(f.Line).SameCopy(storedAnchor(r))
}
