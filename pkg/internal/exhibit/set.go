// Package exhibit turns a change into what reviewers are shown: with its prose, without it, or as bare changed rows.
package exhibit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// Gap is a changed file that a review did not cover, or did not cover fully.
type Gap struct {
	Path   string      `json:"path"`
	Reason string      `json:"reason"`
	Pass   string      `json:"pass,omitempty"` // set if only this pass missed the file
	Fault  bool        `json:"-"`              // it was meant to be covered, so the review is partial
	Skip   change.Skip `json:"-"`              // set if its content is not at hand
	Err    error       `json:"-"`              // set if the file is not text
}

// Set is the part of a change that reviewers may see.
type Set struct {
	Files []*source.File // those whose code changed: source before data, small before large
	Prose []string       // those where only prose, spacing or the name changed
	Quiet []*source.File // those that were read and hold no change of code, pure renames and empty files too
	Gaps  []Gap
	whole bool
}

// Select sorts a change into what is reviewed, what needs no review, and what is named as left out.
func Select(ctx context.Context, c *change.Change, policy *access.Policy, exclude []string) (*Set, error) {
	s := &Set{whole: c.Whole}
	var open []change.File
	for _, f := range c.Files {
		quiet := func(reason string) {
			if c.Whole { // the user asked for it by name
				s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: reason})
			}
		}
		refusal := policy.Refuse(ctx, f.Path)
		switch {
		case refusal == access.Internal:
		case glob.Excluded(exclude, f.Path):
			quiet("excluded by the settings")
		case change.IsGenerated(f.Path) || c.IsMarkedGenerated(ctx, f.Path) || hasGeneratedHeader(f):
			quiet("generated")
		case refusal != "":
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(refusal)})
		case change.IsDoc(f.Path):
			s.Prose = append(s.Prose, f.Path)
			quiet("documentation")
		case f.Skip != "":
			_, isSource := strip.Token(f.Path, nil)
			fault := isSource && (f.Skip != change.Link && f.Skip != change.NoContent && f.Skip != change.Ignored)
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(f.Skip), Skip: f.Skip, Fault: fault})
		default:
			open = append(open, f)
		}
	}
	open = s.withinReach(open)
	files, err := source.Load(ctx, open)
	for _, f := range files {
		_, isSource := strip.Token(f.Path, nil)
		switch {
		case bytes.Equal(f.Base, f.Head):
			s.Quiet = append(s.Quiet, f)
		case errors.Is(f.Unreadable, strip.ErrBinary):
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(change.Binary), Skip: change.Binary, Fault: isSource, Err: f.Unreadable})
		case f.Unreadable != nil:
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: "in no known text encoding", Fault: isSource, Err: f.Unreadable})
		case f.ChangesCode():
			s.Files = append(s.Files, f)
		default:
			s.Prose, s.Quiet = append(s.Prose, f.Path), append(s.Quiet, f)
		}
	}
	sizes := map[*source.File]int{}
	for _, f := range s.Files {
		sizes[f] = editSize(f)
	}
	slices.SortStableFunc(s.Files, func(a, b *source.File) int { return cmp.Or(rank(a)-rank(b), sizes[a]-sizes[b]) })
	return s, err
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
			_, isSource := strip.Token(f.Path, nil)
			left[f.Path] = true
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: "the change is over 24 MB", Fault: isSource})
		}
	}
	return slices.DeleteFunc(files, func(f change.File) bool { return left[f.Path] })
}

// File returns the file at path if its code changed.
func (s *Set) File(path string) *source.File {
	if i := slices.IndexFunc(s.Files, func(f *source.File) bool { return f.Path == path }); i >= 0 {
		return s.Files[i]
	}
	return nil
}

// rank puts source before data, and data before the unknown.
func rank(f *source.File) int {
	switch t := cmp.Or(f.New, f.Old); {
	case errors.Is(t.Err, strip.ErrUnknownLanguage):
		return 2
	case t.Language == "json" || t.Language == "xml":
		return 1
	}
	return 0
}
