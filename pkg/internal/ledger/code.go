package ledger

import (
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// maxCode is as much of a line as a finding keeps.
const maxCode = 4000

// sideOf is the changed file that a finding is in, and its side of it. Both are nil if the review does not hold that line.
func sideOf(r *review.Result, f review.Finding) (*source.File, *source.Text) {
	if r.Set != nil {
		if file := r.Set.File(f.Path); file != nil {
			if text := file.Side(f.Side); text != nil && f.Line >= 1 && f.Line <= len(text.Lines) {
				return file, text
			}
		}
	}
	return nil, nil
}

// ownCode is a line without its comments or, if it is all comment, the code that follows it.
func ownCode(t *source.Text, line int) string {
	code, _, _ := strings.Cut(t.Signature(line), "\n")
	return inert.Cut(code, maxCode)
}

// hosts are the files that hold other languages, whose comments a line alone does not show.
var hosts = []string{".html", ".htm", ".vue", ".svelte", ".php"}

// flagged is the gist of a logged finding's line, in each of the ways that it can be read.
type flagged []string

// flaggedCode reads a logged finding's line by the rules of now, the file at path. It is empty if the line holds no code.
func flaggedCode(f *agenteval.Finding, path string, now *source.Text) (code flagged) {
	for _, line := range readings(f, path, now) {
		if gist := now.Gist(line); gist != "" {
			code = append(code, gist, strings.TrimSpace(line)) // inside a literal, a line is its own gist
		}
	}
	return code
}

func readings(f *agenteval.Finding, path string, now *source.Text) []string {
	line := strings.TrimSpace(f.LineText)
	if f.LineCode != "" || line == "" {
		return []string{f.LineCode}
	}
	// Out of its file a line can be misread, as when it came from inside a string, so it also counts as it stands.
	shebang := ""
	if _, known := strip.Token(path, nil); !known && len(now.Lines) > 0 && strings.HasPrefix(now.Lines[0], "#!") {
		shebang = now.Lines[0] + "\n"
	}
	alone, _ := source.Read(path, []byte(shebang+line+"\n"))
	if alone == nil || alone.Err != nil || len(alone.Code) == 0 || slices.Contains(hosts, strings.ToLower(filepath.Ext(path))) {
		return []string{line, source.Uncommented(line)}
	}
	if code := alone.Code[len(alone.Code)-1]; strings.TrimSpace(code) != "" {
		return []string{line, code}
	}
	return nil
}

// is reports whether a passage is the flagged line.
func (f flagged) is(p source.Passage) bool {
	return slices.ContainsFunc(f, func(gist string) bool {
		start, cut := strings.CutSuffix(gist, "…")
		return gist == p.Gist || cut && len(start) > maxCode/4 && strings.HasPrefix(p.Gist, strings.TrimSpace(start))
	})
}

// in returns the lines of a text, which may be nil, on which the flagged code starts.
func (f flagged) in(t *source.Text) (lines []int) {
	for p := range t.Passages() {
		if f.is(p) {
			lines = append(lines, p.Line)
		}
	}
	return slices.Compact(lines)
}
