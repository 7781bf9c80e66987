package review

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
)

const (
	lineTolerance = 10 // how many lines off a number may be
	maxText       = 4000
)

// Located is a Claim whose place exists, on its way to becoming a finding.
type Located struct {
	Finding
	Pass   *Pass
	Label  string   // as later passes know it
	Quoted bool     // its quote was found there
	Ruled  bool     // the verifier has ruled on it, and so has said which claim it repeats
	SameAs *Located // that claim, if any

	text string // the words that it is about, where the code-only view lacks them
}

func (r *Review) locateAll(ctx context.Context, calls []*Call) (claims []*Located) {
	type identity struct {
		pass              *Pass
		path, side, claim string
		line              int
	}
	seen := map[identity]bool{}
	for _, call := range calls {
		for _, answered := range call.Claims {
			c := r.locate(call, answered)
			if c == nil {
				continue
			}
			key := identity{c.Pass, c.Path, c.Side, c.Claim, c.Line}
			if !seen[key] && (c.Pass.Admit == nil || c.Pass.Admit(ctx, c)) {
				seen[key] = true
				claims = append(claims, c)
				r.outcome(c.Pass).kept++
			}
		}
	}
	return claims
}

// locate returns nil for a claim that is about no real place.
func (r *Review) locate(call *Call, c Claim) *Located {
	var against *Against
	if call.Pass.AboutWords != "" {
		against = r.words.check(c.Against)
	}
	at := r.placeOf(call, c)
	if at.text == nil && against != nil { // what is missing or untrue may have no line of its own
		at = firstChanged(call.Page.Files[0])
	}
	if at.text == nil || strings.TrimSpace(c.Claim) == "" {
		return nil
	}
	if c.Severity == High && strings.TrimSpace(c.Evidence) == "" {
		c.Severity = Medium
	}
	bounded := func(s string) string { return inert.Cut(mask.Text(strings.TrimSpace(s)), maxText) }
	f := Finding{
		Path: at.path, Side: at.side, Line: at.Line, Code: inert.Cut(at.text.Lines[at.Line-1], maxText),
		Severity: c.Severity, Confidence: c.Confidence, Category: inert.Line(strings.ToLower(c.Category), 64),
		Claim: bounded(c.Claim), Evidence: bounded(c.Evidence), Assumption: bounded(c.Assumption), Against: against,
		Passes: []string{call.Pass.Name}, Verdict: Unverified, Text: at.text, After: r.text(at.path),
		Fingerprint: at.text.Anchor(at.Line).Fingerprint(at.path, at.side), unitHash: store.Sum(call.Page.Text),
	}
	if at.side == "-" {
		f.HeadLine = r.Set.File(at.path).NewLine(at.Line)
	}
	if c.Line == 0 && call.Pass.WholeFiles {
		f.WholeFile = cmp.Or(bounded(c.Quote), "no one line is at fault")
	}
	if call.Page.Label == "" { // two passes may say the same of one listing, and each needs an id
		f.unitHash = store.Sum(call.Pass.Name + f.unitHash)
	}
	return &Located{Finding: f, Pass: call.Pass, Quoted: at.quoted, text: r.wordsAt(at, c.Quote)}
}

// wordsAt is the quote of a claim that is about text which the code-only view lacks. A comment beside changed code is not that.
func (r *Review) wordsAt(at place, quote string) string {
	file := r.Set.File(at.path)
	switch {
	case !at.quoted:
		return ""
	case at.text.Err != nil || change.IsDoc(at.path, nil):
		return quote
	case hasWord(at.Prose) && (at.Proves == 0 || file != nil && at.side == "+" && !file.Changed("+", at.Line) && file.Wrote(at.Line)):
		return strings.TrimSpace(at.text.Prose[at.Line-1])
	}
	return ""
}

// named finds a file by any of the ways in which a listing may have led a reviewer to write its path.
func named(files []*source.File, name string) (string, *source.File) {
	for _, candidate := range []string{name, strings.TrimPrefix(strings.TrimPrefix(name, "a/"), "b/")} {
		if i := slices.IndexFunc(files, func(f *source.File) bool {
			return inert.Code(f.Path) == inert.Code(candidate) || f.BasePath == candidate
		}); i >= 0 {
			return files[i].Path, files[i]
		}
	}
	return name, nil
}

// relative is a reviewer's path as a clean one from the root. An absolute one may lead into a folder that a reviewer was given.
func (r *Review) relative(name string) string {
	dirs := []string{}
	for _, c := range r.result.Calls {
		dirs = append(dirs, c.Answer.Dir)
	}
	for _, dir := range append(dirs, r.Change.Root) {
		if rel, inside := change.Within(dir, name); inside && filepath.IsAbs(name) {
			name = rel
		}
	}
	return path.Clean(filepath.ToSlash(name))
}

// text is any open file of the tree as it is after the change, or nil.
func (r *Review) text(name string) *source.Text {
	if f := r.Set.File(name); f != nil {
		return f.New
	}
	t, ok := r.texts[name]
	if !ok {
		t, _ = source.Read(name, r.tree.Read(name))
		r.texts[name] = t
	}
	return t
}

// HasLine reports whether a path in a reviewer's words has such a line, after the change or else before it.
func (r *Review) HasLine(name string, line int) bool {
	name, file := named(r.Set.Files, r.relative(name))
	text := r.text(name)
	if text == nil && file != nil {
		text = file.Old
	}
	return text != nil && line >= 1 && line <= len(text.Lines)
}
