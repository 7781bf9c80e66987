package reviewer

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
	"sync"

	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
)

// maxToolOutput is in bytes. Codex cuts the middle out of a result of about 10,000 tokens.
const maxToolOutput = 24_000

// tree is the files that a reviewer may read. A path is open only if it is in the listing letter
// for letter, so no other spelling of a closed file gets past the rules.
type tree struct {
	root  string
	deny  []string
	files func() ([]string, error) // sorted
}

func openTree(ctx context.Context, dir string, deny []string) *tree {
	t := &tree{root: change.Real(dir)}
	for _, glob := range deny {
		t.deny = append(t.deny, "/"+strings.ToLower(glob))
	}
	t.files = sync.OnceValues(func() ([]string, error) {
		files, err := listTree(ctx, t.root)
		slices.Sort(files)
		return slices.Compact(files), err
	})
	return t
}

// listTree lists what git does not ignore, in nested repositories too.
func listTree(ctx context.Context, dir string) (files []string, err error) {
	if !git.IsTop(dir) {
		return change.Walk(dir)
	}
	names, err := git.Repo{Dir: dir}.Unignored(ctx, ".")
	for _, name := range names {
		nested := filepath.Join(dir, name)
		if !git.IsTop(nested) || change.Real(nested) != nested {
			files = append(files, name)
			continue
		}
		inner, _ := listTree(ctx, nested) // one that git cannot read stays closed
		for _, file := range inner {
			files = append(files, path.Join(name, file))
		}
	}
	return files, err
}

func (t *tree) closed(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(t.deny, func(glob string) bool { return change.Match(glob, name) })
}

// text is a listed file's content, or nil if it is closed, a link, too large or not text.
func (t *tree) text(name string) []byte {
	if data, _ := change.ReadWithin(t.root, name); !change.IsBinary(data) && !t.closed(name) {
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
	files, err := t.files()
	if err != nil {
		return "", err
	}
	if glob := path.Clean(a.Glob); glob != "." && tool != "read" {
		files = slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !change.Match(glob, name) })
	}
	var out toolOutput
	switch tool {
	case "list":
		for _, name := range files {
			if !t.closed(name) {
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
		data, _ := change.ReadWithin(t.root, name)
		n := 0
		for line := range bytes.Lines(data) {
			n++
			line = bytes.TrimRight(line, "\r\n")
			if !re.Match(line) {
				continue
			}
			// Most files have no match, and so skip the rules, which cost more than the search.
			if change.IsBinary(data) || t.closed(name) {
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
