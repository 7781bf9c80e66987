// Package lines compares and merges text line by line.
package lines

import (
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Split cuts text into lines without their endings. A final line break starts no new line.
func Split(text []byte) []string {
	var out []string
	for line := range strings.Lines(string(text)) {
		out = append(out, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return out
}

// Edit replaces a[A:AEnd] with b[B:BEnd].
type Edit struct{ A, AEnd, B, BEnd int }

// maxSearch bounds the quadratic search. A longer stretch with no unique line to hold on to counts as replaced.
const maxSearch = 10_000

// Diff returns the edits that turn a into b, in order, with equal lines between any two.
// It anchors on lines that occur once on each side, so braces and blank lines do not pull unrelated code together.
func Diff(a, b []string) []Edit {
	d := differ{a: a, b: b}
	d.compare(Edit{0, len(a), 0, len(b)}, 8)
	d.match(len(a), len(b))
	return d.edits
}

type differ struct {
	a, b         []string
	nextA, nextB int // the first lines after the last match
	edits        []Edit
}

// match records that a[i] is b[j]. Whatever was passed over since the last match is an edit.
func (d *differ) match(i, j int) {
	if i > d.nextA || j > d.nextB {
		d.edits = append(d.edits, Edit{d.nextA, i, d.nextB, j})
	}
	d.nextA, d.nextB = i+1, j+1
}

func (d *differ) compare(r Edit, depth int) {
	for r.A < r.AEnd && r.B < r.BEnd && d.a[r.A] == d.b[r.B] {
		d.match(r.A, r.B)
		r.A, r.B = r.A+1, r.B+1
	}
	tail := 0
	for r.A < r.AEnd && r.B < r.BEnd && d.a[r.AEnd-1] == d.b[r.BEnd-1] {
		r.AEnd, r.BEnd, tail = r.AEnd-1, r.BEnd-1, tail+1
	}
	if r.A < r.AEnd && r.B < r.BEnd {
		if anchors := d.anchors(r); len(anchors) == 0 || depth == 0 {
			d.search(r)
		} else {
			for _, at := range anchors {
				d.compare(Edit{r.A, at.a, r.B, at.b}, depth-1)
				d.match(at.a, at.b)
				r.A, r.B = at.a+1, at.b+1
			}
			d.compare(r, depth-1)
		}
	}
	for k := range tail {
		d.match(r.AEnd+k, r.BEnd+k)
	}
}

type anchor struct {
	a, b int
	prev *anchor
}

// anchors returns the longest run, in order on both sides, of lines that occur once on each.
func (d *differ) anchors(r Edit) []*anchor {
	inA, inB := unique(d.a[r.A:r.AEnd]), unique(d.b[r.B:r.BEnd])
	var ends []*anchor // ends[n] closes the best run of n+1 anchors so far
	for i := r.A; i < r.AEnd; i++ {
		j, ok := inB[d.a[i]]
		if !ok || j < 0 || inA[d.a[i]] < 0 {
			continue
		}
		next := &anchor{a: i, b: r.B + j}
		n := sort.Search(len(ends), func(k int) bool { return ends[k].b > next.b })
		if n > 0 {
			next.prev = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = next
	}
	for n := len(ends) - 1; n > 0; n-- {
		ends[n-1] = ends[n].prev
	}
	return ends
}

// unique maps each line to its index, or to -1 if it repeats.
func unique(lines []string) map[string]int {
	at := make(map[string]int, len(lines))
	for i, line := range lines {
		if _, seen := at[line]; seen {
			i = -1
		}
		at[line] = i
	}
	return at
}

// search finds a shortest edit script. Lines found on one side only are left out first: they
// cannot match, and they are what makes the search slow.
func (d *differ) search(r Edit) {
	codes := map[string]rune{}
	encode := func(lines, other []string, offset int) (text []rune, index []int) {
		shared := unique(other)
		for i, line := range lines {
			if _, ok := shared[line]; ok {
				if codes[line] == 0 {
					codes[line] = rune(len(codes) + 1)
				}
				text, index = append(text, codes[line]), append(index, offset+i)
			}
		}
		return text, index
	}
	a, b := d.a[r.A:r.AEnd], d.b[r.B:r.BEnd]
	textA, indexA := encode(a, b, r.A)
	textB, indexB := encode(b, a, r.B)
	if len(textA) == 0 || max(len(textA), len(textB)) > maxSearch {
		return
	}
	dmp := diffmatchpatch.New()
	dmp.DiffTimeout = 0 // a timeout would make the result differ from run to run
	for _, op := range dmp.DiffMainRunes(textA, textB, false) {
		n := utf8.RuneCountInString(op.Text)
		if op.Type == diffmatchpatch.DiffEqual {
			for k := range n {
				d.match(indexA[k], indexB[k])
			}
		}
		if op.Type != diffmatchpatch.DiffInsert {
			indexA = indexA[n:]
		}
		if op.Type != diffmatchpatch.DiffDelete {
			indexB = indexB[n:]
		}
	}
}

// Distance counts the lines removed and added between two texts.
func Distance(a, b []byte) (n int) {
	for _, e := range Diff(Split(a), Split(b)) {
		n += e.AEnd - e.A + e.BEnd - e.B
	}
	return n
}
