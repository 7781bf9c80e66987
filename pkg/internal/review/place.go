package review

import (
	"path"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/source"
)

// place is a line that exists. Its text is nil for no place.
type place struct {
	source.Quotation
	path, side string
	text       *source.Text
	quoted     bool // the claim's quote is there
}

// placeOf finds where a claim is: at its quote near its line; else wherever the quote leaves no doubt; else at its line.
func (r *Review) placeOf(call *Call, c Claim) place {
	name, file := r.unblind(call, c.Path)
	given := place{path: name, side: c.Side, Quotation: source.Quotation{Line: int(c.Line)}}
	if file != nil {
		given.text = file.Side(c.Side)
	} else if call.Pass.Tree != access.Nothing && c.Side == "+" { // a change can break code that it does not touch
		given.text = r.text(name)
	}
	if c.Line == 0 && call.Pass.WholeFiles {
		if file != nil {
			return firstChanged(file)
		}
		given.Line = 1
	} else {
		if given.text != nil {
			given.Quotation, given.quoted = find(given.text, c.Quote, given.Line)
			if given.quoted {
				return given
			}
			given.Line = int(c.Line)
		}
		if elsewhere := r.quotedElsewhere(call, name, file, c.Quote); len(elsewhere) == 1 {
			return elsewhere[0]
		}
	}
	if given.text == nil || given.Line < 1 || given.Line > len(given.text.Lines) {
		return place{}
	}
	return given
}

// quotedElsewhere finds a quote on either side of the claim's file or, if the path names none, in the files whose paths end alike.
func (r *Review) quotedElsewhere(call *Call, name string, file *source.File, quote string) (found []place) {
	look := func(name, side string, t *source.Text) bool {
		q, ok := t.LocateOnly(quote)
		if ok && (side == "+" || r.Set.File(name).Changed(side, q.Line)) {
			found = append(found, place{q, name, side, t, true})
			return true
		}
		return false
	}
	alike := func(other string) bool {
		return file == nil && r.text(name) == nil && path.Base(other) == path.Base(name)
	}
	for _, f := range r.shown(call) {
		if (f == file || alike(f.Path)) && !look(f.Path, "+", f.New) {
			look(f.Path, "-", f.Old)
		}
	}
	if len(found) == 0 && file == nil && call.Pass.Tree != access.Nothing {
		names, _ := r.tree.Files() // without them the claim is dropped, and counted
		for _, other := range names {
			if alike(other) && strings.HasSuffix(other, "/"+name) {
				look(other, "+", r.text(other))
			}
		}
	}
	return found
}

// shown is the changed files that a call's reviewer could see.
func (r *Review) shown(call *Call) []*source.File {
	if call.Pass.Tree == access.Nothing {
		return call.Page.Files
	}
	return r.Set.Listed()
}

// unblind turns the path in an answer into a real one, and finds its file if the reviewer was shown it.
func (r *Review) unblind(call *Call, name string) (string, *source.File) {
	if call.Page.Label != "" {
		return call.Page.Files[0].Path, call.Page.Files[0] // the reviewer saw one file, whatever it calls it
	}
	return named(r.shown(call), r.relative(name))
}

// firstChanged is the line that stands for a whole file, on the side where it exists.
func firstChanged(file *source.File) place {
	at := place{path: file.Path, side: "+", text: file.New, Quotation: source.Quotation{Line: 1}}
	if file.New == nil || len(file.New.Lines) == 0 {
		at.side, at.text = "-", file.Old
	}
	for line := range file.Added() {
		at.Line = line
		break
	}
	return at
}
