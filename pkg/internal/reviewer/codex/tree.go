package codex

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
)

// maxToolOutput is in bytes. Codex cuts the middle out of a result of about 10,000 tokens.
const maxToolOutput = 24_000

// tree is the files that a reviewer may read. A path is open only if it is in the listing letter
// for letter, so no other spelling of a closed file gets past the rules.
type tree struct {
	*access.Tree
	denials access.Denials // Codex's own
}

// text is a listed file's content, or nil if it is closed, a link, too large or not text.
func (t *tree) text(name string) []byte {
	if data := t.Read(name); !change.IsBinary(data) && !t.denials.Covers(name) {
		return data
	}
	return nil
}

type toolArguments struct {
	Path, Glob, Pattern string
	From, To            int
}

// use runs one of treeTools.
func (t *tree) use(ctx context.Context, tool string, arguments []byte) (string, error) {
	var a toolArguments
	if err := json.Unmarshal(arguments, &a); err != nil && len(arguments) > 0 {
		return "", err
	}
	files, err := t.Files()
	if err != nil {
		return "", err
	}
	if pattern := path.Clean(a.Glob); pattern != "." && tool != "read" {
		files = slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !glob.Match(pattern, name) })
	}
	var out toolOutput
	switch tool {
	case "list":
		for _, name := range files {
			if !t.denials.Covers(name) {
				out.add("%s", name)
			}
			if out.full {
				break
			}
		}
	case "search":
		err = t.search(ctx, &out, files, a.Pattern)
	case "read":
		err = t.read(&out, files, a)
	default:
		err = fmt.Errorf("there is no tool named %q", tool)
	}
	return cmp.Or(out.String(), "Nothing."), err
}

func (t *tree) search(ctx context.Context, out *toolOutput, files []string, pattern string) error {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	for _, name := range files {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		data := t.Read(name)
		n := 0
		for line := range bytes.Lines(data) {
			n++
			line = bytes.TrimRight(line, "\r\n")
			if !re.Match(line) {
				continue
			}
			// Most files have no match, and so skip the rules, which cost more than the search.
			if change.IsBinary(data) || t.denials.Covers(name) {
				break
			}
			out.add("%s:%d: %s", name, n, inert.Cut(string(line), 300))
			if out.full {
				return nil
			}
		}
	}
	return nil
}

func (t *tree) read(out *toolOutput, files []string, a toolArguments) error {
	name := path.Clean(filepath.ToSlash(a.Path))
	var data []byte
	if _, listed := slices.BinarySearch(files, name); listed {
		data = t.text(name)
	}
	if data == nil {
		return fmt.Errorf("%q is not a text file of the working folder that you may read", a.Path)
	}
	n := 0
	for line := range strings.Lines(string(data)) {
		n++
		if n < a.From {
			continue
		}
		if a.To > 0 && n > a.To || out.full {
			break
		}
		out.add("%d\t%s", n, inert.Cut(strings.TrimRight(line, "\r\n"), 2000))
	}
	return nil
}

type toolOutput struct {
	strings.Builder
	full bool
}

// add adds a line or, if there is no room, says so and sets full.
func (o *toolOutput) add(format string, args ...any) {
	if o.Len() > maxToolOutput {
		o.WriteString("There is more. Ask for a later or a narrower part.\n")
		o.full = true
		return
	}
	fmt.Fprintf(o, format+"\n", args...)
}
