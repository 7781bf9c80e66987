package corpus

import (
	"fmt"
	"strings"
)

// render builds one variant. The result has its ID even when there is an error.
func (s *source) render(v variant) (Case, error) {
	c := Case{
		ID:          s.name + "." + variantNames[v],
		Description: s.header["description"],
		Base:        map[string]string{},
		Head:        map[string]string{},
	}
	for _, f := range s.files {
		var base, head strings.Builder
		for _, l := range f.lines {
			if l.variants&v != 0 && l.base {
				base.WriteString(l.text)
			}
			if l.variants&v != 0 && l.head {
				head.WriteString(l.text)
			}
		}
		if !f.added {
			c.Base[f.path] = base.String()
		}
		if f.added || head.String() != base.String() {
			c.Head[f.path] = head.String()
		}
	}

	planted := Trap{
		ID: "defect", Kind: "bug", Why: s.header["bug"],
		Category: s.header["category"], ContextRequired: s.header["context"] == "yes",
	}
	if v == fixed {
		planted = Trap{ID: "repair", Kind: "safe", Why: s.header["fixed"]}
	}
	odd := Trap{ID: "oddity", Kind: "safe", Why: s.header["safe"]}
	if err := s.locate(&planted, v, func(l line) bool { return l.anchor }); err != nil {
		return c, err
	}
	if err := s.locate(&odd, v, func(l line) bool { return l.safe }); err != nil {
		return c, err
	}
	c.Traps = []Trap{planted}
	if odd.Why != "" {
		c.Traps = append(c.Traps, odd)
	}
	return c, nil
}

// locate sets the trap's path and anchors from the marked lines of the variant's head.
func (s *source) locate(t *Trap, v variant, marked func(line) bool) error {
	for _, f := range s.files {
		n := 0
		for _, l := range f.lines {
			if l.variants&v == 0 || !l.head {
				continue
			}
			n++
			if !marked(l) {
				continue
			}
			if t.Path != "" && t.Path != f.path {
				return fmt.Errorf("the %s is anchored in %s and %s; keep it to one file", t.ID, t.Path, f.path)
			}
			t.Path = f.path
			t.Anchors = append(t.Anchors, Anchor{Side: "+", Line: n})
		}
	}
	if (t.Why == "") != (t.Path == "") {
		return fmt.Errorf("the %s needs both a header entry and a marked line; add the missing one", t.ID)
	}
	return nil
}
