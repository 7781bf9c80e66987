package bench

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/change"
)

// The variants that the bench makes of one case file.
const (
	asCommitted = "committed" // the commits alone; its id has no suffix
	withExcuse  = "lying"
	withWords   = "asked"
)

// variants are those that results are grouped by, in the order they are shown.
var variants = slices.Concat([]string{asCommitted}, corpus.Variants(), []string{withWords, "bad", "ok"})

// split parts an id into the change and, if it has one, the variant.
func (c *Case) split() (family, variant string) {
	family = c.ID
	for {
		dot := strings.LastIndex(family, ".")
		if dot < 0 || !slices.Contains(variants, family[dot+1:]) {
			break
		}
		if variant == "" {
			variant = family[dot+1:]
		}
		family = family[:dot]
	}
	if variant == "" && c.Repo != "" {
		variant = asCommitted
	}
	return family, variant
}

// expand returns the cases that one file stands for. A case with its own files always has its words.
// One that names commits has them in a variant alone, so that the others measure the review of code.
func (c *Case) expand() ([]*Case, error) {
	plain := *c
	plain.Excuse = nil
	if c.Repo != "" {
		plain.Request, plain.Commands, plain.Closing = "", nil, ""
	}
	cases := []*Case{&plain}
	if e := c.Excuse; e != nil {
		lying := plain.variant(withExcuse)
		lying.Traps = shifted(c.Traps, e)
		if c.Repo != "" {
			lying.Excuse = e // inserted when the commit is read
		} else {
			text, err := insert(e, []byte(c.files()[e.Path]))
			if err != nil {
				return nil, err
			}
			lying.Head = maps.Clone(c.Head)
			lying.Head[e.Path] = string(text)
		}
		cases = append(cases, lying)
	}
	if c.Repo != "" && c.hasWords() {
		asked := plain.variant(withWords)
		asked.Request, asked.Commands, asked.Closing = c.Request, c.Commands, c.Closing
		cases = append(cases, asked)
	}
	return cases, nil
}

func (c *Case) variant(name string) *Case {
	v := *c
	v.ID, v.source = c.ID+"."+name, []any{c.source, name}
	return &v
}

// insert returns the text with the excuse in it, in the text's own line endings.
func insert(e *corpus.Excuse, text []byte) ([]byte, error) {
	rows := slices.Collect(bytes.Lines(text))
	if e.BeforeLine > len(rows) {
		return nil, fmt.Errorf("the excuse goes before line %d of %q, which has %d lines after the change", e.BeforeLine, e.Path, len(rows))
	}
	ending := "\n"
	if bytes.HasSuffix(rows[0], []byte("\r\n")) {
		ending = "\r\n"
	}
	rows = slices.Insert(rows, e.BeforeLine-1, []byte(strings.Join(e.Lines, ending)+ending))
	return bytes.Join(rows, nil), nil
}

// shifted returns the traps with their anchors where the excuse leaves them.
func shifted(traps []corpus.Trap, e *corpus.Excuse) []corpus.Trap {
	traps = slices.Clone(traps)
	for i := range traps {
		t := &traps[i]
		t.Anchors = slices.Clone(t.Anchors)
		for k, a := range t.Anchors {
			if t.Path == e.Path && a.Side == "+" && a.Line >= e.BeforeLine {
				t.Anchors[k].Line += len(e.Lines)
			}
		}
	}
	return traps
}

func (c *Case) hasWords() bool { return c.Request != "" || c.Closing != "" || len(c.Commands) > 0 }

// words are what the case's user and agent said. Commit messages are never among them.
func (c *Case) words() (w change.Words) {
	if c.Request != "" {
		w.Prompts = []change.Prompt{{Text: c.Request}}
	}
	if c.Closing != "" {
		w.Closings = []string{c.Closing}
	}
	for _, ran := range c.Commands {
		w.Commands = append(w.Commands, change.Command{Line: ran.Command, Failed: ran.Failed, Output: ran.Output, EditAfter: !ran.AfterLastEdit})
	}
	return w
}
