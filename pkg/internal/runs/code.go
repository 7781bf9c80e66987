package runs

import (
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/inert"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/strip"
)

// maxCode is as much of a line as a finding keeps.
const maxCode = 4000

// source is the changed file that a finding is in, and its side of it. Both are nil if the review does not hold that line.
func source(r *review.Result, f review.Finding) (*exhibit.File, *exhibit.Text) {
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
func ownCode(t *exhibit.Text, line int) string {
	code, _, _ := strings.Cut(t.Signature(line), "\n")
	return inert.Cut(code, maxCode)
}

// hosts are the files that hold other languages, whose comments a line alone does not show.
var hosts = []string{".html", ".htm", ".vue", ".svelte", ".php"}

// flagged is the code of a logged finding, in each of the ways that it can be read.
type flagged []reading

// reading is a line of code, tidied. Where a comment stood inside it, its spacing cannot be known.
type reading struct {
	code  string
	loose bool
}

// flaggedCode reads a logged finding's line, with the rules of the file at path. It is empty if the line holds no code.
func flaggedCode(f *ledger.Finding, path string, src []byte) flagged {
	if f.LineCode != "" {
		return flagged{read(f.LineCode, f.LineText)}
	}
	line := strings.TrimSpace(f.LineText)
	if line == "" {
		return nil
	}
	// Out of its file a line can be misread, as when it came from inside a string, so it also counts as it stands.
	shebang := ""
	if _, known := strip.Token(path, nil); !known && strings.HasPrefix(string(src), "#!") {
		first, _, _ := strings.Cut(string(src), "\n")
		shebang = first + "\n"
	}
	alone, _ := exhibit.Read(path, []byte(shebang+line+"\n"))
	if alone == nil || alone.Err != nil || len(alone.Code) == 0 || slices.Contains(hosts, strings.ToLower(filepath.Ext(path))) {
		return guess(line)
	}
	if code := alone.Code[len(alone.Code)-1]; strings.TrimSpace(code) != "" {
		return flagged{read(line, line), read(code, line)}
	}
	return nil
}

// guess reads a line that no stripper can: whole, and up to each thing that may open a comment.
func guess(line string) flagged {
	readings := flagged{read(line, line)}
	for i := 1; i < len(line) && len(readings) < 10; i++ {
		if (line[i-1] == ' ' || line[i-1] == '\t' || line[i-1] == ';') &&
			slices.ContainsFunc([]string{"#", "//", "/*", "-- ", "<!--", "; ", ";;", "(*", "{-"}, func(m string) bool { return strings.HasPrefix(line[i:], m) }) {
			readings = append(readings, read(line[:i], line))
		}
	}
	return readings
}

// read tidies code, which is the line written without its comments: it keeps one space, and only where it may hold two words apart.
func read(code, written string) reading {
	const punctuation = "()[]{},;"
	var b strings.Builder
	last := byte(';')
	for word := range strings.FieldsSeq(code) {
		if strings.IndexByte(punctuation, last) < 0 && strings.IndexByte(punctuation, word[0]) < 0 {
			b.WriteByte(' ')
		}
		b.WriteString(word)
		last = word[len(word)-1]
	}
	return reading{b.String(), !strings.Contains(squeeze(written), squeeze(code))}
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

func (r reading) equals(other reading) bool {
	if r.code == "" || other.code == "" {
		return false
	}
	if start, cut := strings.CutSuffix(r.code, "…"); cut && len(start) > maxCode/4 {
		return strings.HasPrefix(other.code, strings.TrimSpace(start))
	}
	return r.code == other.code || (r.loose || other.loose) && squeeze(r.code) == squeeze(other.code)
}

// is reports whether a line, in any of its readings, is the flagged one.
func (f flagged) is(line flagged) bool {
	return slices.ContainsFunc(f, func(r reading) bool { return slices.ContainsFunc(line, r.equals) })
}

// codeAt reads one line of a file.
func codeAt(t *exhibit.Text, line int) flagged {
	if t.Err != nil {
		return guess(strings.TrimSpace(t.Lines[line-1]))
	}
	return flagged{read(t.Code[line-1], t.Lines[line-1])}
}

// codeLines reads every line of a file.
func codeLines(t *exhibit.Text) []flagged {
	lines := make([]flagged, len(t.Lines))
	for i := range lines {
		lines[i] = codeAt(t, i+1)
	}
	return lines
}
