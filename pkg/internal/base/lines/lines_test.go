package lines

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func random(r *rand.Rand, kinds int) []string {
	out := make([]string, r.IntN(40))
	for i := range out {
		out[i] = fmt.Sprint("caf\xe9", r.IntN(kinds))
	}
	return out
}

func TestEditsTurnOneTextIntoTheOther(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		kinds := 1 + r.IntN(50)
		a, b := random(r, kinds), random(r, kinds)
		var got []string
		next := 0
		for i, e := range Diff(a, b) {
			if i > 0 && e.A == next {
				t.Fatalf("edits touch: %q %q", a, b)
			}
			got, next = slices.Concat(got, a[next:e.A], b[e.B:e.BEnd]), e.AEnd
		}
		if got = append(got, a[next:]...); !slices.Equal(got, b) {
			t.Fatalf("%q to %q gave %q", a, b, got)
		}
	}
}

func TestANewBlockKeepsItsOwnBraces(t *testing.T) {
	got := Diff(strings.Fields("f { x } g { y }"), strings.Fields("f { x2 } h { z } g { y }"))
	if n := got[len(got)-1]; n.BEnd > 8 {
		t.Errorf("the edits reach into g: %v", got)
	}
}

func TestApply(t *testing.T) {
	text := func(s string) []byte {
		if s == "absent" {
			return nil
		}
		return []byte(strings.ReplaceAll(s, " ", "\n") + "\n")
	}
	for _, tc := range [][4]string{ // text, from, to, want
		{"A b c", "a b c", "a b C", "A b C"},
		{"a B c", "a b c", "a X c", "a X c"},
		{"a u b", "a b", "a v b", "a u v b"},
		{"a b m u", "a b m", "a b", "a b u"},
		{"u a b c", "a b c", "a c", "u a c"},
		{"a X Y d e", "a b c d e", "a b Z e", "a b Z e"},
		{"absent", "a", "b", "absent"},
		{"absent", "absent", "b", "b"},
		{"a u", "a", "absent", "absent"},
	} {
		if got := Apply(text(tc[0]), text(tc[1]), text(tc[2])); !Same(got, text(tc[3])) {
			t.Errorf("%q gave %q", tc, got)
		}
	}
}

func TestApplyNeverLosesALineThatTheChangeAdds(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	join := func(lines []string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }
	for range 5000 {
		from, text, to := random(r, 12), random(r, 12), random(r, 12)
		to = slices.Insert(to, r.IntN(len(to)+1), "added")
		if got := Apply(join(text), join(from), join(to)); !slices.Contains(Split(got), "added") {
			t.Fatalf("%q, %q to %q gave %q", text, from, to, got)
		}
	}
}
