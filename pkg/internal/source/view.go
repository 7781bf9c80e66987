package source

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/strip"
)

// View returns the open tree in one of the two views that reviewers get: UTF-8 text with the real line numbers,
// a notebook as its code cells. A file's text is made when it is first read, and kept as long as the tree.
func View(open *access.Tree, view access.View) *access.Tree {
	t := *open
	if view == access.CodeOnly {
		t = *open.Listing(func(names []string) []string {
			return access.Filter(names, func(name string) bool { return mayBeCode(open, name) })
		})
	}
	t.View = view
	var texts sync.Map
	t.Read = func(name string) []byte {
		text, _ := texts.LoadOrStore(name, sync.OnceValue(func() []byte { return inView(view, name, open.Read(name)) }))
		return text.(func() []byte)()
	}
	t.ReadEach = func(ctx context.Context, names []string, visit func(int, []byte, func() string)) {
		open.ReadEach(ctx, names, func(i int, raw []byte, stamp func() string) {
			if text := inView(view, names[i], raw); text != nil {
				visit(i, text, stamp)
			}
		})
	}
	t.Stamps = once(t.Stamps)
	t.Candidates = func(ctx context.Context, names []string, re *regexp.Regexp) []string {
		needed := newSieve(re)
		if needed == nil {
			return names
		}
		passed := make([]string, len(names))
		open.ReadEach(ctx, names, func(i int, raw []byte, _ func() string) {
			if IsNotebook(names[i]) || needed.passes(raw) { // JSON may escape any character of a cell
				passed[i] = names[i]
			}
		})
		return slices.DeleteFunc(passed, func(name string) bool { return name == "" })
	}
	return &t
}

// once keeps the first result that is no failure, so that every call of a review is given the same folder.
func once(stamps func(context.Context) ([]string, error)) func(context.Context) ([]string, error) {
	var mu sync.Mutex
	var kept []string
	return func(ctx context.Context) ([]string, error) {
		mu.Lock()
		defer mu.Unlock()
		if kept == nil {
			made, err := stamps(ctx)
			if err != nil {
				return nil, err
			}
			kept = made
		}
		return kept, nil
	}
}

// mayBeCode goes by a file's name, and for one without a suffix by its #! line.
func mayBeCode(open *access.Tree, name string) bool {
	known := isCodeSuffix(path.Ext(name))
	if !known {
		_, known = strip.Token(name, nil)
	}
	if !known && !strings.Contains(path.Base(name)[1:], ".") {
		_, known = strip.Token(name, open.Read(name))
	}
	return IsNotebook(name) || known && !change.IsDoc(name, nil)
}

// codeSuffixes saves trying every rule on every name of a repo.
var codeSuffixes sync.Map

func isCodeSuffix(suffix string) bool {
	if known, asked := codeSuffixes.Load(suffix); asked {
		return known.(bool)
	}
	_, known := strip.Token("file"+suffix, nil)
	codeSuffixes.Store(suffix, known)
	return known
}

// inView returns a file's text, which is never empty, or nil if the view does not have the file.
func inView(view access.View, name string, raw []byte) []byte {
	if raw == nil || view == access.CodeOnly && change.IsDoc(name, raw) {
		return nil
	}
	var shown []string
	if view == access.AsWritten && !IsNotebook(name) { // most files then need no parsing
		src, err := strip.Decode(Masked(name, raw))
		if err != nil {
			return nil
		}
		shown = lines.Split(src)
	} else {
		text, err := Read(name, raw)
		if err != nil || view == access.CodeOnly && text.Err != nil {
			return nil
		}
		shown = text.Lines
		if view == access.CodeOnly {
			shown = text.Code
		}
	}
	return []byte(strings.Join(shown, "\n") + "\n")
}
