package exhibit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// Gap is a changed file that a review did not cover, or did not cover fully.
type Gap struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Pass   string `json:"pass,omitempty"` // set if only this pass missed the file
	Fault  bool   `json:"-"`              // it was meant to be covered, so the review is partial
	Err    error  `json:"-"`              // set if the file is not text
}

// Set is the part of a change that reviewers may see.
type Set struct {
	Files     []*source.File // those whose code changed: source before data, small before large
	Prose     []string       // those where only prose, spacing or the name changed
	Quiet     []*source.File // those that were read and hold no change of code, pure renames and empty files too
	Gaps      []Gap
	Encrypted []string // globs of the files that git decrypts on checkout
	whole     bool
}

// Rules narrow a change beyond what is always left out.
type Rules struct {
	Exclude []string               // globs
	Denied  func(path string) bool // the user has closed the file to Claude
}

// Closed reports whether no reviewer may see the file at path.
func (r Rules) Closed(p string) bool {
	return change.IsSecret(p) || strings.EqualFold(path.Base(p), config.RepoFile) || r.Denied != nil && r.Denied(p)
}

// Select sorts a change into what is reviewed, what needs no review, and what is named as left out.
func Select(ctx context.Context, c *change.Change, rules Rules) (*Set, error) {
	s := &Set{whole: c.Whole}
	attrs := &attributes{ctx: ctx, change: c}
	var open []change.File
	secrets := newCopies(c.Root)
	withhold := func(f change.File, reason string) {
		s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: reason})
		if reason == string(change.Secret) || f.Head == nil { // denied source shares lines with any other
			secrets.note(f.Traces, change.Traces(f.Base), change.Traces(f.Head))
		}
	}
	for _, f := range c.Files {
		quiet := func(reason string) {
			if c.Whole { // the user asked for it by name
				s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: reason})
			}
		}
		switch {
		case strings.EqualFold(path.Base(f.Path), config.RepoFile):
		case change.Excluded(rules.Exclude, f.Path):
			quiet("excluded by the settings")
		case change.IsGenerated(f.Path) || attrs.generated(f.Path) || hasGeneratedHeader(f):
			quiet("generated")
		case change.IsSecret(f.Path) || attrs.encrypted(f.Path) || change.HoldsKey(f.Base) || change.HoldsKey(f.Head):
			withhold(f, string(change.Secret))
		case rules.Closed(f.Path):
			withhold(f, "withheld: a Read deny rule covers it")
		case change.IsDoc(f.Path):
			s.Prose = append(s.Prose, f.Path)
			quiet("documentation")
		case f.Skip != "":
			_, isSource := strip.Token(f.Path, nil)
			fault := isSource && (f.Skip != change.Link && f.Skip != change.NoContent && f.Skip != change.Ignored)
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(f.Skip), Fault: fault})
		default:
			open = append(open, f)
		}
	}
	open = slices.DeleteFunc(open, func(f change.File) bool {
		copied := secrets.is(f)
		if copied {
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(change.Secret)})
		}
		return copied
	})
	open = s.withinReach(open)
	s.Encrypted = attrs.encryptedGlobs()
	files, err := source.Load(ctx, open)
	for _, f := range files {
		_, isSource := strip.Token(f.Path, nil)
		switch {
		case bytes.Equal(f.Base, f.Head):
			s.Quiet = append(s.Quiet, f)
		case errors.Is(f.Unreadable, strip.ErrBinary):
			s.Gaps = append(s.Gaps, Gap{Path: f.Path, Reason: string(change.Binary), Fault: isSource, Err: f.Unreadable})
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
		if total += size(f); total > maxRead {
			_, isSource := strip.Token(f.Path, nil)
			left[f.Path], s.Gaps = true, append(s.Gaps, Gap{Path: f.Path, Reason: "the change is over 24 MB", Fault: isSource})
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

var (
	generatedMark = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)@generated\b|<auto-generated|` +
			`(?:\b(?:code|file)(?: is| was| has been)? (?:auto-?|automatically |machine )?generated|generated (?:by|from|with|code|file)|auto-?generated)\b.*\bdo not (?:edit|modify)`)
	})
	commentLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\x{feff}?\s*(?:$|//|/\*|\*|#|--|<!--|<\?|;|%|"""|\(\*|\{-)`)
	})
)

// hasGeneratedHeader looks at the comments that open the base alone, so that a change cannot exempt itself with one.
func hasGeneratedHeader(f change.File) bool {
	top := f.Base[:min(len(f.Base), 4000)]
	if !bytes.Contains(bytes.ToLower(top), []byte("generated")) {
		return false
	}
	end := 0
	for line := range bytes.Lines(top) {
		if !commentLine().Match(line) {
			break
		}
		end += len(line)
	}
	return generatedMark().Match(top[:end])
}
