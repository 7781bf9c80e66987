package tools

import (
	"context"
	"fmt"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/lines"
)

// maxReadLine is how much of one line is read.
const maxReadLine = 2000

func (s *Set) read(ctx context.Context, a arguments) (string, error) {
	for _, name := range spellings(a.Path) {
		if data := s.tree.Read(name); data != nil {
			return numbered(lines.Split(data), max(a.From, a.Offset, 1), a.To)
		}
	}
	if dir, names, _ := s.scope(ctx, arguments{Path: a.Path}); len(names) > 0 && names[0] != dir {
		listing, err := s.list(ctx, arguments{Path: dir})
		return "That is a folder. It holds:\n" + listing, err
	}
	return "", s.notFound(a.Path)
}

func numbered(text []string, from, to int) (string, error) {
	switch {
	case len(text) == 0:
		return "The file is empty.", nil
	case from > len(text):
		return "", fmt.Errorf("the file ends at line %d; give a smaller from", len(text))
	case to > 0 && to < from:
		return "", fmt.Errorf("to (%d) is before from (%d); both are line numbers", to, from)
	case to <= 0 || to > len(text):
		to = len(text)
	}
	var out strings.Builder
	for n := from; n <= to; n++ {
		if out.Len() > maxResult {
			fmt.Fprintf(&out, "[The file has %d lines. Continue with from=%d.]\n", len(text), n)
			break
		}
		if strings.TrimSpace(text[n-1]) != "" {
			fmt.Fprintf(&out, "%d\t%s\n", n, inert.Cut(text[n-1], maxReadLine))
		}
	}
	if out.Len() == 0 {
		return fmt.Sprintf("Lines %d to %d are blank.", from, to), nil
	}
	return out.String(), nil
}
