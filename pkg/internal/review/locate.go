package review

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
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
	Quoted bool     // its quote was found there
	Ruled  bool     // the verifier has ruled on it, and so has said which claim it repeats
	SameAs *Located // that claim, if any

	id    string // as the verifier knows it
	cited bool   // the verifier offered a proof, sound or not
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
	name, file := r.unblind(call, c.Path)
	wholeFile := c.Line == 0 && call.Pass.WholeFiles
	var text *source.Text
	switch {
	case file != nil:
		if wholeFile && file.New != nil {
			c.Side = "+"
		} else if wholeFile {
			c.Side = "-"
		}
		text = file.Side(c.Side)
	case call.Pass.Tree != access.Nothing && c.Side == "+": // a change can break code that it does not touch
		text = r.text(name)
	}
	if text == nil || strings.TrimSpace(c.Claim) == "" {
		return nil
	}
	line := int(c.Line)
	q, quoted := text.Locate(c.Quote, line, lineTolerance)
	if wholeFile {
		line, quoted = firstChanged(file, c.Side), false
	} else if quoted {
		line = q.Line
	}
	if line < 1 || line > len(text.Lines) {
		return nil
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
	if call.Page.Label == "" { // two passes may say the same of one listing, and each needs an id
		f.unitHash = store.Sum(call.Pass.Name + f.unitHash)
	}
	f.Text, f.After = text, r.text(name)
	return &Located{Finding: f, Pass: call.Pass, Quoted: quoted}
}

// unblind turns the path in an answer into a real one, and finds its file if the reviewer was shown it.
func (r *Review) unblind(call *Call, name string) (string, *source.File) {
	files := call.Page.Files
	if call.Page.Label != "" {
		return files[0].Path, files[0] // the reviewer saw one file, whatever it calls it
	}
	if call.Pass.Tree != access.Nothing {
		files = r.Set.Listed()
	}
	return named(files, r.relative(name))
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

// firstChanged is the line that stands for a whole file. File is nil if the change left it alone.
func firstChanged(file *source.File, side string) int {
	if file != nil && side == "+" {
		for line := range file.Added() {
			return line
		}
	}
	return 1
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
