package outdir

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/source"
)

// Mechanical writes a unit for every file whose code changed.
func Mechanical(ctx context.Context, c *change.Change, out string) (*Manifest, error) {
	files, err := load(ctx, c)
	if err != nil {
		return nil, err
	}
	m := &Manifest{Repo: c.Root, Base: c.Base}
	var units []exhibit.Page
	for _, f := range files {
		entry := unitEntry(f)
		if entry.Action == stripped {
			units = append(units, exhibit.Unit(f, len(units)+1))
		}
		m.Files = append(m.Files, entry)
	}
	return m, m.writeUnits(out, units)
}

// writeSent is Mechanical for the units that a review sent.
func writeSent(out, repo, base string, set *exhibit.Set, units []exhibit.Page) error {
	m := &Manifest{Repo: repo, Base: base}
	for _, f := range slices.Concat(set.Files, set.Quiet) {
		entry := unitEntry(f)
		if entry.Action == stripped && !slices.ContainsFunc(units, func(u exhibit.Page) bool { return u.Files[0] == f }) {
			entry.Action = skipped("past the limit on reviewer calls")
		}
		m.Files = append(m.Files, entry)
	}
	for _, path := range set.Docs {
		m.Files = append(m.Files, Entry{Path: path, Action: omittedDoc})
	}
	for _, g := range set.Gaps {
		words, _ := action(g.Err)
		if g.Err == nil {
			words = skipped(change.Skip(g.Reason))
		}
		if g.Skip == change.TooLarge && isLargeBinary(context.Background(), repo, base, g.Path) {
			words = skippedBinary
		}
		m.Files = append(m.Files, Entry{Path: g.Path, Action: words})
	}
	slices.SortFunc(m.Files, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	return m.writeUnits(out, units)
}

func unitEntry(f *source.File) Entry {
	words, verbatim := action(cmp.Or(f.Unreadable, f.Unstripped()))
	switch {
	case verbatim:
		words = "omitted (" + words + ")"
	case words == stripped && !f.ChangesCode():
		words = noCodeChange
	}
	return Entry{Path: f.Path, BasePath: f.BasePath, Action: cmp.Or(leftOut(f.File), words)}
}

func (m *Manifest) writeUnits(out string, units []exhibit.Page) error {
	if err := clean(out, "units", "payloads", "results", "run.json"); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(out, "units"), 0o700); err != nil {
		return err
	}
	labels := map[string]string{}
	for _, u := range units {
		labels[u.Files[0].Path] = u.Label
		if err := store.Write(filepath.Join(out, "units", u.Label+".diff"), []byte(u.Text)); err != nil {
			return err
		}
	}
	m.Mode = "mechanical"
	for i, entry := range m.Files {
		m.Files[i].Unit = labels[entry.Path]
	}
	return m.write(out)
}
