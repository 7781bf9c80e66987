package review

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/passes"
	"blind-review/pkg/internal/source"
)

const (
	slip    = 10 // how many lines off a number may be
	maxText = 4000
)

// claim is a Claim whose place exists, on its way to becoming a finding.
type claim struct {
	Finding
	call   *Call
	id     string // as the verifier knows it
	sameAs string
	cited  bool // the verifier offered a proof, sound or not
	ruled  bool // the verifier has said which claims it repeats
}

// check keeps the claims that are about a real place.
func (p *Plan) check(ctx context.Context, calls []*Call) (claims []*claim) {
	type identity struct {
		pass              *passes.Pass
		path, side, claim string
		line              int
	}
	seen := map[identity]bool{}
	for _, call := range calls {
		for _, c := range call.Claims {
			f, ok := p.place(ctx, call, c)
			if key := (identity{call.Pass, f.Path, f.Side, f.Claim, f.Line}); ok && !seen[key] {
				seen[key], claims = true, append(claims, &claim{Finding: f, call: call})
			}
		}
	}
	return claims
}

func (p *Plan) place(ctx context.Context, call *Call, c Claim) (Finding, bool) {
	name, file := p.unblind(call, c.Path)
	var text *source.Text
	switch {
	case file != nil:
		if c.Line == 0 && call.Pass.Check == passes.ProbesCheck { // the whole file, on the side where it exists
			c.Side = map[bool]string{true: "+", false: "-"}[file.New != nil]
		}
		text = file.Side(c.Side)
	case call.Pass.View == passes.Full && c.Side == "+": // a change can break code that it does not touch
		text = p.text(ctx, name)
	}
	if text == nil || strings.TrimSpace(c.Claim) == "" {
		return Finding{}, false
	}
	line := int(c.Line)
	wholeFile := line == 0 && call.Pass.Check == passes.ProbesCheck
	q, quoted := text.Locate(c.Quote, line, slip)
	if wholeFile {
		line, quoted = firstChanged(file, c.Side), false
	} else if quoted {
		line = q.Line
	}
	if line < 1 || line > len(text.Lines) {
		return Finding{}, false
	}
	if c.Severity == High && strings.TrimSpace(c.Evidence) == "" {
		c.Severity = Medium
	}
	bounded := func(s string) string { return inert.Cut(strings.TrimSpace(s), maxText) }
	f := Finding{
		Path: name, Side: c.Side, Line: line, Code: inert.Cut(text.Lines[line-1], maxText),
		Severity: c.Severity, Confidence: c.Confidence, Category: inert.Line(strings.ToLower(c.Category), 64),
		Claim: bounded(c.Claim), Evidence: bounded(c.Evidence), Assumption: bounded(c.Assumption),
		Passes: []string{call.Pass.Name}, Verdict: Unverified,
		Fingerprint: text.Anchor(line).Fingerprint(name, c.Side), unitHash: store.Sum(call.Page.Text),
	}
	if wholeFile {
		f.WholeFile = cmp.Or(bounded(c.Quote), "no one line is at fault")
	}
	if call.Pass.Paired() {
		return f, true
	}
	f.Text, f.After = text, p.text(ctx, name)
	return p.admit(ctx, call, f, quoted)
}

// unblind turns the path in an answer into a real one, and finds its file if the reviewer was shown it.
func (p *Plan) unblind(call *Call, name string) (string, *source.File) {
	files := call.Page.Files
	if call.Page.Label != "" {
		return files[0].Path, files[0] // the reviewer saw one file, whatever it calls it
	}
	if call.Pass.View == passes.Full {
		files = p.Set.Files
	}
	name = relative(call.Request.Dir, name)
	for _, candidate := range []string{name, strings.TrimPrefix(strings.TrimPrefix(name, "a/"), "b/")} {
		if i := slices.IndexFunc(files, func(f *source.File) bool {
			return inert.Code(f.Path) == inert.Code(candidate) || f.BasePath == candidate
		}); i >= 0 {
			return files[i].Path, files[i]
		}
	}
	return name, nil
}

// relative is a reviewer's path as a clean one from the root.
func relative(dir, name string) string {
	if dir != "" && filepath.IsAbs(name) {
		name, _ = change.Within(dir, name)
	}
	return path.Clean(filepath.ToSlash(name))
}

// text is any open file of the tree as it is after the change, or nil.
func (p *Plan) text(ctx context.Context, name string) *source.Text {
	if f := p.Set.File(name); f != nil {
		return f.New
	}
	t, ok := p.texts[name]
	if !ok && !p.closed(name) && !change.Match(".git", name) {
		t, _ = source.Read(name, p.change.Read(ctx, name))
		p.texts[name] = t
	}
	return t
}

// cite finds a verifier's quote in the tree.
func (p *Plan) cite(ctx context.Context, dir string, c *citation) (name string, t *source.Text, q source.Quotation) {
	if c != nil {
		name = relative(dir, c.Path)
		if t = p.text(ctx, name); t != nil && !change.IsDoc(name) {
			q, _ = t.Locate(c.Quote, int(c.Line), slip)
		}
	}
	return name, t, q
}

// proof accepts a quote only if it is there and says something in code.
func (p *Plan) proof(ctx context.Context, dir string, c *citation) *Quote {
	name, t, q := p.cite(ctx, dir, c)
	if q.Proves == 0 {
		return nil
	}
	return &Quote{name, q.Proves, inert.Cut(strings.TrimSpace(t.Code[q.Proves-1]), maxText)}
}

// comment accepts a quote only if it is a real comment, and returns the file's own words.
func (p *Plan) comment(ctx context.Context, dir string, c *citation) *Comment {
	name, t, q := p.cite(ctx, dir, c)
	if !hasWord(q.Prose) || strings.TrimSpace(t.Prose[q.Line-1]) == "" {
		return nil
	}
	found := &Comment{Quote: Quote{name, q.Line, inert.Cut(strings.TrimSpace(t.Prose[q.Line-1]), maxText)}}
	file := p.Set.File(name)
	if changed := p.change.File(name); file == nil && changed != nil { // only its prose changed
		before, _ := source.Read(name, changed.Base)
		file = &source.File{Old: before, New: t}
	}
	found.New = file != nil && !p.change.Whole && file.Wrote(q.Line)
	return found
}

func hasWord(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
