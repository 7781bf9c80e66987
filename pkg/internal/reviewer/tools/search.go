package tools

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/lines"
)

const (
	maxMatches    = 100 // in one result
	maxContext    = 50  // lines on each side
	maxSearchLine = 400 // how much of one line is shown
	maxSearchTime = 20 * time.Second
	firstBatch    = 1024 // files; each later batch is larger
)

func (s *Set) search(ctx context.Context, a arguments) (string, error) {
	if a.Pattern == "" {
		return "", errors.New("search needs a pattern; to find files by name, use list with a glob")
	}
	if a.IgnoreCase {
		a.Pattern = "(?i)" + a.Pattern
	}
	re, err := regexp.Compile(a.Pattern)
	if err != nil {
		return "", fmt.Errorf(`%.300s; patterns are RE2, so put \ before a literal ( [ { . * + ? or |, and use no lookaround`, err.Error())
	}
	_, names, err := s.scope(ctx, a)
	if err != nil {
		return "", err
	}
	if len(names) == 0 {
		return "No files match the glob.", nil
	}
	found := results{re: re, skip: max(a.Offset, 0), around: min(max(a.Context, 0), maxContext), filesOnly: a.FilesOnly}
	limited, cancel := context.WithTimeout(ctx, maxSearchTime)
	defer cancel()
	unsearched := s.find(limited, names, &found)
	switch {
	case unsearched != "":
		return fmt.Sprintf("%s[The search took too long, and files from %s on may have more. Narrow path or glob, or put a rarer word in the pattern.]", found.out.String(), unsearched), nil
	case found.seen == 0:
		return "No matches.", nil
	case found.out.Len() == 0:
		return "", fmt.Errorf("there are only %d results; give a smaller offset", found.seen)
	}
	return found.out.String(), nil
}

// find fills found from the files in order. If ctx ends first, it returns the first file that was not searched.
// Making a file's text is slow, so that is done only for candidates, and only until the result is full.
func (s *Set) find(ctx context.Context, names []string, found *results) (unsearched string) {
	for size := firstBatch; len(names) > 0; size *= 4 {
		batch := names[:min(size, len(names))]
		names = names[len(batch):]
		candidates := s.tree.Candidates(ctx, batch, found.re)
		if ctx.Err() != nil {
			return batch[0]
		}
		for group := range slices.Chunk(candidates, 4*runtime.GOMAXPROCS(0)) {
			if ctx.Err() != nil {
				return batch[0] // a candidate's name could tell what a comment or a secret holds
			}
			texts := make([][]byte, len(group))
			var wg sync.WaitGroup
			for i, name := range group {
				wg.Go(func() { texts[i] = s.tree.Read(name) })
			}
			wg.Wait()
			for i, name := range group {
				if !found.add(name, lines.Split(texts[i])) {
					return ""
				}
			}
		}
	}
	return ""
}

// results writes matches as grep does.
type results struct {
	re           *regexp.Regexp
	skip, around int
	filesOnly    bool

	seen int // the skipped ones too
	out  strings.Builder
}

// add writes the matches in one file, and reports whether there is room for more.
func (r *results) add(name string, text []string) bool {
	written := 0 // the number of the last line written
	for i, line := range text {
		if !r.re.MatchString(line) {
			continue
		}
		if r.seen-r.skip >= maxMatches || r.out.Len() > maxResult {
			fmt.Fprintf(&r.out, "[There are more. Continue with offset=%d, or narrow the search.]\n", r.seen)
			return false
		}
		r.seen++
		switch {
		case r.seen <= r.skip:
		case r.filesOnly:
			r.out.WriteString(name + "\n")
		default:
			written = r.write(name, text, i, written)
		}
		if r.filesOnly {
			break
		}
	}
	return true
}

// write writes the match at index i with its context, which stops short of the next match, and returns the last line's number.
func (r *results) write(name string, text []string, i, written int) int {
	from := max(i-r.around, written)
	if r.around > 0 && r.out.Len() > 0 && (written == 0 || from > written) {
		r.out.WriteString("--\n")
	}
	n := from
	for ; n < len(text) && n-i <= r.around; n++ {
		switch {
		case n == i:
			fmt.Fprintf(&r.out, "%s:%d:%s\n", name, n+1, r.excerpt(text[n]))
		case n > i && r.re.MatchString(text[n]):
			return n
		case strings.TrimSpace(text[n]) != "" && r.out.Len() <= maxResult:
			fmt.Fprintf(&r.out, "%s-%d-%s\n", name, n+1, inert.Cut(text[n], maxSearchLine))
		}
	}
	return n
}

// excerpt keeps the match in sight when a line is too long to show.
func (r *results) excerpt(line string) string {
	if start := r.re.FindStringIndex(line)[0] - maxSearchLine/2; len(line) > maxSearchLine && start > 0 {
		line = "…" + strings.ToValidUTF8(line[start:], "")
	}
	return inert.Cut(line, maxSearchLine)
}
