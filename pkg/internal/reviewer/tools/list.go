package tools

import (
	"context"
	"fmt"
	"strings"
)

// maxResult is in bytes. Codex cuts the middle out of a result of about 10,000 tokens.
const maxResult = 24_000

// maxListed is how many paths one result holds.
const maxListed = 200

func (s *Set) list(ctx context.Context, a arguments) (string, error) {
	dir, names, err := s.scope(ctx, a)
	if err != nil {
		return "", err
	}
	if len(names) == 0 {
		return "No files match.", nil
	}
	if a.Glob == "" && len(names) > maxListed {
		names = oneLevel(dir, names)
	}
	if a.Offset >= len(names) {
		return "", fmt.Errorf("there are only %d results; give a smaller offset", len(names))
	}
	var out strings.Builder
	first := max(a.Offset, 0)
	for i := first; i < len(names); i++ {
		if i == first+maxListed || out.Len() > maxResult {
			fmt.Fprintf(&out, "[%d more. Continue with offset=%d, or narrow path or glob.]\n", len(names)-i, i)
			break
		}
		out.WriteString(names[i] + "\n")
	}
	return out.String(), nil
}

// oneLevel returns the files directly in dir, and a line for each folder there.
func oneLevel(dir string, names []string) (entries []string) {
	if dir != "" {
		dir += "/"
	}
	for len(names) > 0 {
		folder, _, nested := strings.Cut(names[0][len(dir):], "/")
		count := 1
		if nested {
			count = len(under(names, dir+folder))
		}
		if count == 1 {
			entries = append(entries, names[0])
		} else {
			entries = append(entries, fmt.Sprintf("%s%s/ (%d files)", dir, folder, count))
		}
		names = names[count:]
	}
	return entries
}
