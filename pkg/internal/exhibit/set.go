// Package exhibit turns a change into what reviewers are shown: with its prose, without it, or as bare changed rows.
package exhibit

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// Gap is a changed file that a review did not cover, or did not cover fully.
type Gap struct {
	Path       string      `json:"path"`
	Reason     string      `json:"reason"`
	Pass       string      `json:"pass,omitempty"`       // set if only this pass missed the file
	Unstripped bool        `json:"unstripped,omitempty"` // its comments could not be taken out, so that pass was not sent it
	Fault      bool        `json:"-"`                    // it was meant to be covered, so the review is partial
	Skip       change.Skip `json:"-"`                    // set if its content is not at hand
	Err        error       `json:"-"`                    // set if the file is not text
	Retry      bool        `json:"-"`                    // another review might cover it
	Edit       bool        `json:"-"`                    // the cause is this edit, and no standing fact about the file
}

// Set is a change, sorted by what becomes of each file. Every file is in one of Files, WordsOnly, Exempt and Gaps.
type Set struct {
	Files     []*source.File // those whose code changed, in the order in which they are sent
	WordsOnly []*source.File // source in which only comments changed, and prose that a model or a build acts on
	Exempt    map[string]change.Rule
	Gaps      []Gap

	Docs  []string       // of all those, the files of prose
	Quiet []*source.File // and the others that were read and hold no change of code

	whole bool
}

// Select sorts a change into what is reviewed, what needs no review, and what is named as left out.
func Select(ctx context.Context, c *change.Change, policy *access.Policy, exclude []string) (*Set, error) {
	s := &Set{whole: c.Whole, Exempt: map[string]change.Rule{}}
	var open []change.File
	hadBefore := existedBefore(ctx, c)
	for _, f := range c.Files {
		refusal, isDoc := policy.Refuse(ctx, f.Path), change.IsDoc(f.Path, f.Content())
		switch generated := generatedBy(ctx, c, f, hadBefore); {
		case access.IsGits(f.Path):
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: "git's own files are never sent", Edit: true})
		case refusal == access.Internal && c.IsUsersDraft():
			s.Exempt[f.Path] = change.OwnSettings
		case access.IsDismissal(f.Path):
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: "this change edits the project's dismissals, and was reviewed under the old ones", Edit: true})
		case refusal == access.Internal:
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: "this change edits the review's settings, and was reviewed under the old ones", Edit: true})
		case glob.Excluded(exclude, f.Path):
			s.exempt(f.Path, change.Excluded)
		case generated != "":
			s.exempt(f.Path, generated)
		case refusal != "":
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(refusal)})
		case isDoc && !actedOn(f):
			s.Docs = append(s.Docs, f.Path)
			s.exempt(f.Path, change.Documentation)
		case f.Skip == change.UnknownAuthor:
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(f.Skip), Skip: f.Skip, Edit: true})
		case f.Skip != "":
			fault := isSource(f.Path) && f.Skip != change.Link && f.Skip != change.NoContent && f.Skip != change.Ignored
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(f.Skip), Skip: f.Skip, Fault: fault})
		case f.Partly != "":
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(f.Partly), Edit: true})
			open = append(open, f)
		default:
			open = append(open, f)
		}
	}
	files, err := source.Load(ctx, s.withinReach(open))
	for _, f := range files {
		s.add(f)
	}
	sortForSending(s.Files)
	return s, err
}

// exempt also names the file if the user asked for whole files.
func (s *Set) exempt(path string, rule change.Rule) {
	if s.whole {
		s.Gaps = append(s.Gaps, Gap{Path: path, Reason: string(rule)})
	} else {
		s.Exempt[path] = rule
	}
}

// add places a file that has been read.
func (s *Set) add(f *source.File) {
	isDoc := change.IsDoc(f.Path, f.Content())
	if isDoc {
		s.Docs = append(s.Docs, f.Path)
	}
	switch {
	case bytes.Equal(f.Base, f.Head):
		s.Exempt[f.Path] = change.NoChange
	case errors.Is(f.Unreadable, strip.ErrBinary):
		s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(change.Binary), Skip: change.Binary, Fault: isSource(f.Path), Err: f.Unreadable})
		return
	case f.Unreadable != nil:
		s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: "in no known text encoding", Fault: isSource(f.Path), Err: f.Unreadable})
		return
	case !f.HandWritten && isMinified(f):
		s.exempt(f.Path, change.Minified)
		return
	case f.ChangesCode() && !isDoc:
		s.Files = append(s.Files, f)
		return
	case f.ChangesCode() || f.ChangesProse():
		s.WordsOnly = append(s.WordsOnly, f)
	default:
		s.Exempt[f.Path] = change.NoChange
	}
	if !isDoc {
		s.Quiet = append(s.Quiet, f)
	}
}

var mdxCode = regexp.MustCompile(`(?m)^(?:import|export)\s|<[A-Z]|\{`)

// actedOn reports whether a file of prose is a prompt, or a page with code in it.
func actedOn(f change.File) bool {
	if glob.Named(f.Path, []string{"*.mdx"}) {
		return f.Skip != "" || mdxCode.Match(f.Base) || mdxCode.Match(f.Head)
	}
	return change.Instructs(f.Path)
}

func isSource(path string) bool {
	_, known := strip.Token(path, nil)
	return known
}

// maxRead bounds the memory of a review. Far less than this fits in its calls.
const maxRead = 24 << 20

// withinReach keeps the smallest files, up to maxRead, and names the rest.
func (s *Set) withinReach(files []change.File) []change.File {
	size := func(f change.File) int { return len(f.Base) + len(f.Head) }
	total, left := 0, map[string]bool{}
	for _, f := range slices.SortedStableFunc(slices.Values(files), func(a, b change.File) int { return size(a) - size(b) }) {
		total += size(f)
		if total > maxRead {
			left[f.Path] = true
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: "the change is over 24 MB", Retry: true, Fault: isSource(f.Path)})
		}
	}
	return slices.DeleteFunc(files, func(f change.File) bool { return left[f.Path] })
}

// Listed is all the files that a pass can be sent.
func (s *Set) Listed() []*source.File { return slices.Concat(s.Files, s.WordsOnly) }

// File returns the listed file at path, or nil.
func (s *Set) File(path string) *source.File {
	for _, files := range [][]*source.File{s.Files, s.WordsOnly} {
		if i := slices.IndexFunc(files, func(f *source.File) bool { return f.Path == path }); i >= 0 {
			return files[i]
		}
	}
	return nil
}
