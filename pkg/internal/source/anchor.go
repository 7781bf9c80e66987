package source

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
)

// Anchor is the code of a line and the blocks around it. It is the one answer to "is this the same
// code?": comments, moves, line breaks and spacing that means nothing do not change it.
type Anchor struct {
	code string // in normal form
	cut  bool   // code is only the start of a long line
	text *Text  // nil if the anchor has no place: it is recalled, or of a whole text
	row  int
}

// Stored is what a ledger, a session or a probe's record keeps of an anchor. Other writers of the
// ledger keep only LineText.
type Stored struct {
	Path, Side, Fingerprint string
	LineCode                string // the line without its comments
	LineText                string // the line as written

	// These tell apart the lines that share a fingerprint. The first release kept only Line.
	Line   int
	Copies int    // how many such lines there were
	Above  string // a hash of the code just above this one
}

// Store is what is kept of the anchor, on one side of a file.
func (a Anchor) Store(path, side string) Stored {
	s := Stored{Path: path, Side: side, Fingerprint: a.Fingerprint(path, side), LineCode: a.LineCode()}
	if a.text != nil {
		s.Line, s.Copies, s.Above = a.line(), len(a.copies()), a.above()
	}
	return s
}

func (a Anchor) line() int { return a.text.rows[a.row].Line }

// copies are the anchors that have this code in the same blocks, this one among them.
func (a Anchor) copies() (all []Anchor) {
	code, blocks := strings.TrimSpace(a.text.rows[a.row].key), a.blocks()
	for i, r := range a.text.rows {
		if strings.TrimSpace(r.key) == code && a.text.signature(r.Parent) == blocks {
			all = append(all, a.text.anchorAt(i))
		}
	}
	return all
}

// above hashes the two rows before the anchor, and the number of earlier copies that follow the same two.
func (a Anchor) above() string {
	before := func(of Anchor) (code string) {
		for _, r := range a.text.rows[max(of.row-2, 0):of.row] {
			code += r.key // not Keys, which differ from one process to the next where a secret is masked
		}
		return squeeze(code)
	}
	earlier := 0
	for _, c := range a.copies() {
		if c.row < a.row && before(c) == before(a) {
			earlier++
		}
	}
	return store.Key(fmt.Sprintf("%d %s", earlier, before(a)))
}

// SameCopy reports whether, of the lines that have this code in these blocks, this is the stored one.
func (a Anchor) SameCopy(s Stored) bool {
	if a.text == nil {
		return true
	}
	copies := a.copies()
	switch {
	case len(copies) == 1 && s.Copies <= 1:
		return true
	case s.Above != "":
		return a.above() == s.Above
	}
	distance := func(c Anchor) int { return max(c.line()-s.Line, s.Line-c.line()) }
	return slices.MinFunc(copies, func(x, y Anchor) int { return distance(x) - distance(y) }).row == a.row
}

// MaxLineCode is as much of a line as is stored.
const MaxLineCode = 4000

// Anchor is that of a line. A line without code stands for the code that follows it, or else the last. The text may be nil.
func (t *Text) Anchor(line int) Anchor {
	rows := t.CodeRows()
	if len(rows) == 0 {
		return Anchor{}
	}
	i := sort.Search(len(rows), func(i int) bool { return rows[i].Line >= line })
	return t.anchorAt(min(i, len(rows)-1))
}

func (t *Text) anchorAt(row int) Anchor {
	return Anchor{code: t.normal(t.rows[row].marked), text: t, row: row}
}

// Whole is the anchor of all the code of a text, which may be nil.
func (t *Text) Whole() Anchor {
	var code strings.Builder
	brackets := 0
	for i, r := range t.CodeRows() {
		a := t.anchorAt(i)
		if brackets <= 0 {
			code.WriteString(strings.Repeat("\t", a.level()))
		}
		code.WriteString(a.code)
		brackets += r.opens
	}
	return Anchor{code: code.String()}
}

// Recall rebuilds the code of a stored anchor, by the rules of this text's language.
func (t *Text) Recall(s Stored) Anchor {
	line := strings.TrimSpace(s.LineCode)
	if line == "" {
		line = strings.TrimSpace(s.LineText)
	}
	if start, cut := strings.CutSuffix(line, "…"); cut && len(start) > MaxLineCode/4 {
		return Anchor{code: start, cut: true}
	}
	marked, stripped := t.stripLine(line)
	if !stripped || marked == "" && s.LineCode != "" { // out of its file, a line of a literal can look like a comment
		marked = markSpaces(line)
	}
	return Anchor{code: t.normal(marked)}
}

// Empty reports whether the anchor holds no code. Such an anchor is the same as no other.
func (a Anchor) Empty() bool { return a.code == "" }

// SameCode reports whether the line of other has the code of a, wherever each is.
func (a Anchor) SameCode(other Anchor) bool {
	if a.cut {
		return strings.HasPrefix(squeeze(other.code), squeeze(a.code))
	}
	return !a.Empty() && a.code == other.code
}

// SamePlace reports whether the stored anchor is this code in the same blocks.
func (a Anchor) SamePlace(s Stored) bool {
	if a.Fingerprint(s.Path, s.Side) == s.Fingerprint {
		return true
	}
	// The fingerprint changes with the line's spacing, so the stored line is tried in these blocks.
	return a.text != nil && s.LineCode != "" &&
		fingerprint(s.Path, s.Side, s.LineCode+"\n"+a.blocks()) == s.Fingerprint && a.text.Recall(s).SameCode(a)
}

// Find returns the line that is at the stored anchor's place, or 0. The text may be nil.
func (t *Text) Find(s Stored) int {
	var placed []Anchor
	for i := range t.CodeRows() {
		if a := t.anchorAt(i); a.SamePlace(s) {
			placed = append(placed, a)
		}
	}
	if i := slices.IndexFunc(placed, func(a Anchor) bool { return a.SameCopy(s) }); i >= 0 {
		return placed[i].line()
	}
	if len(placed) >= max(s.Copies, 1) { // none has gone, so only the code above it has changed
		return placed[0].line()
	}
	return 0
}

// Count is the number of lines at which code that is accepted starts, even if it is broken over
// several. The text may be nil.
func (t *Text) Count(accept func(Anchor) bool) (n int) {
	if t == nil {
		return 0
	}
	for _, candidates := range t.candidates() {
		if slices.ContainsFunc(candidates, accept) {
			n++
		}
	}
	return n
}

// Fingerprint names the anchor on one side of a file. It is stored, so its value must never change.
func (a Anchor) Fingerprint(path, side string) string {
	if a.text == nil {
		return fingerprint(path, side, "")
	}
	return fingerprint(path, side, a.text.signature(a.row))
}

func fingerprint(path, side, signature string) string {
	return store.Key(path + "\x00" + side + "\x00" + signature)
}

// LineCode is the anchor's line without its comments, to be stored.
func (a Anchor) LineCode() string {
	if a.text == nil {
		return ""
	}
	return inert.Cut(strings.TrimSpace(a.text.rows[a.row].key), MaxLineCode)
}

// Nested reports whether the anchor is inside a block.
func (a Anchor) Nested() bool { return a.text != nil && a.blocks() != "" }

func (a Anchor) blocks() string { return a.text.signature(a.text.rows[a.row].Parent) }

// level is how many blocks the anchor is in, where indentation is syntax. Elsewhere it is 0.
func (a Anchor) level() (n int) {
	if a.text == nil || a.text.Err != nil {
		return 0
	}
	r := a.text.rows[a.row]
	if r.depth == deepest || strings.IndexAny(r.key, " \t") != 0 { // a key keeps its indentation only where that counts
		return 0
	}
	for at := r.Parent; at >= 0; at = a.text.rows[at].Parent {
		n++
	}
	return n
}

// Digest stands for an anchor's code without holding it, as "BARE+EXACT/LEVEL/": hashes of the code
// without any spaces and in normal form, and its level. Only the parts present are compared.
// The first release wrote "-" for "+", before the hash of another form, which is passed over.
type Digest string

// Digest is that of the anchor's code and level.
func (a Anchor) Digest() Digest {
	return Digest(fmt.Sprintf("%s+%s/%d/", store.Key(squeeze(a.code)), store.Key(a.code), a.level()))
}

// AnyLevel is the digest without its level.
func (d Digest) AnyLevel() Digest {
	code, _, _ := strings.Cut(string(d), "/")
	return Digest(code)
}

// Exact reports whether the digest has the hash of the normal form.
func (d Digest) Exact() bool { return strings.Contains(string(d), "+") }

// Matches reports whether the digest is that of the anchor.
func (d Digest) Matches(a Anchor) bool {
	code, level, hasLevel := strings.Cut(string(d), "/")
	bare, exact, hasExact := strings.Cut(code, "+")
	bare, _, _ = strings.Cut(bare, "-")
	return bare == store.Key(squeeze(a.code)) && (!hasExact || exact == store.Key(a.code)) &&
		(!hasLevel || level == fmt.Sprintf("%d/", a.level()))
}
