package exhibit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/source"
)

// leastRepeats is in how many files an edit must be made to count as mechanical.
const leastRepeats = 4

var (
	token = regexp.MustCompile(`[\pL\pN_]+|[<>=!&|?]+|\S`)
	// Whether these tokens are right depends on the code around them, so each place is a decision of its own.
	decisive = regexp.MustCompile(`^(?:[<>!&|?]\S*|==+|[-+*/%]|\d+|(?i:true|false|not|and|or|is|if|unless|else|` +
		`return|break|continue|throw|raise|await|yield|go|defer))$`)
)

// withoutRepeats takes out each file whose every edit is a mechanical one that an earlier file shows, and lists it under that file.
// With prose set, a file whose comments changed stays.
func withoutRepeats(files []*source.File, prose bool) (shown []*source.File, repeats map[*source.File][]*source.File) {
	if len(files) < leastRepeats {
		return files, nil
	}
	made, count := map[*source.File][]string{}, map[string]int{}
	for _, f := range files {
		made[f] = substitutions(f)
		for _, s := range made[f] {
			count[s]++
		}
	}
	first := map[string]*source.File{}
	repeats = map[*source.File][]*source.File{}
	for _, f := range files {
		mechanical := len(made[f]) > 0 && !slices.ContainsFunc(made[f], func(s string) bool { return count[s] < leastRepeats })
		if mechanical && !slices.ContainsFunc(made[f], func(s string) bool { return first[s] == nil }) && (!prose || !f.ChangesProse()) {
			repeats[first[made[f][0]]] = append(repeats[first[made[f][0]]], f)
			continue
		}
		shown = append(shown, f)
		for _, s := range made[f] {
			if mechanical {
				first[s] = cmp.Or(first[s], f)
			}
		}
	}
	return shown, repeats
}

// substitutions are the distinct ways in which the file's edits replace one run of tokens with another. An edit of logic
// counts with its whole rows. A file that is new, gone or much changed has none.
func substitutions(f *source.File) (all []string) {
	const mostRows = 200
	if f.Old == nil || f.New == nil || f.Unstripped() != nil || len(f.ChangedRows()) > mostRows {
		return nil
	}
	for _, e := range f.Edits {
		before, after := tokens(f.Old.CodeRows()[e.A:e.AEnd]), tokens(f.New.CodeRows()[e.B:e.BEnd])
		for _, d := range lines.Diff(before, after) {
			from, to := before[d.A:d.AEnd], after[d.B:d.BEnd]
			if slices.ContainsFunc(slices.Concat(from, to), decisive.MatchString) {
				from, to = before, after
			}
			all = append(all, strings.Join(from, " ")+"\x00"+strings.Join(to, " "))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// tokens opens each row with its indentation, as far as that counts.
func tokens(rows []source.Row) (all []string) {
	for _, key := range source.Keys(rows) {
		all = append(all, "\n"+key[:len(key)-len(strings.TrimLeft(key, " \t"))])
		all = append(all, token.FindAllString(key, -1)...)
	}
	return all
}

// repeatList names the files that repeat the edits of the one shown, each with its first changed line, and with any remnant
// that sets it apart.
func repeatList(shown *source.File, files []*source.File) []entry {
	if len(files) == 0 {
		return nil
	}
	entries, usual := []entry{note("These files have only edits that repeat those shown:\n")}, remnants(shown)
	for _, f := range files {
		rows := f.New.CodeRows()
		line := 1
		if len(rows) > 0 {
			line = rows[min(f.Edits[0].B, len(rows)-1)].Line
		}
		e := note(fmt.Sprintf("  %s:%d\n", inert.Code(f.Path), line))
		e.covers = f
		entries = append(entries, e)
		for _, r := range unlike(remnants(f), usual) {
			entries = append(entries, note("    which still has"+format(' ', r.Line, r.Text)))
		}
	}
	return entries
}
