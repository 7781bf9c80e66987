package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/bench/corpus"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/source"
	"blind-review/pkg/strip"
)

// surroundings is how many bytes of a repo's other files go into a case, for reviewers with tools.
const surroundings = 256 << 10

// defect is what the ledger knows of a real fault.
type defect struct {
	id, repo, path, side string
	line                 int
	text                 string // of the line; may be empty
	why, category        string
	fix                  string
	base, head           string // the commits of the review that found it; empty for an escape
}

// history reads a repo's files as text.
type history struct {
	git.Repo
	blobs *git.Blobs
}

func (h history) text(commit, name string) (string, bool) {
	data, err := h.blobs.At(commit, name)
	if err != nil || data == nil {
		return "", false
	}
	data, err = strip.Decode(data)
	return string(data), err == nil
}

// rebuild recovers the change that brought the defect in.
func (d defect) rebuild(ctx context.Context) (*Case, error) {
	if d.fix == "" {
		return nil, errors.New("it has no fix commit; record one with --commit")
	}
	repo, err := change.Open(d.repo)
	if err != nil {
		return nil, fmt.Errorf("its repository is no longer at %s", d.repo)
	}
	closed, err := closedIn(ctx, repo.Dir)
	if err != nil {
		return nil, err
	}
	if !plainPath(d.path) || closed(d.path) {
		return nil, errors.New("reviewers may not see that file")
	}
	broken := repo.Commit(ctx, d.fix+"^")
	if broken == "" {
		return nil, fmt.Errorf("%.12s has no parent in %s; fetch it, or record another fix commit", d.fix, repo.Dir)
	}
	h := history{repo, repo.Blobs(ctx, change.MaxFile)}
	defer h.blobs.Close()
	d.base = repo.Commit(ctx, d.base)
	for _, head := range []string{broken, repo.Commit(ctx, d.head)} {
		if c := d.at(ctx, h, head); c != nil {
			return c, h.surround(ctx, c, head, d.path, closed)
		}
	}
	return nil, errors.New("no commit holds that line as changed code; a defect that was fixed before it was committed cannot be rebuilt")
}

// at makes the case whose head side is that commit's file, or returns nil.
func (d defect) at(ctx context.Context, h history, head string) *Case {
	after, ok := h.text(head, d.path)
	holder := after
	if d.side == "-" {
		holder, _ = h.text(d.base, d.path)
	}
	line := d.locate(holder)
	if !ok || line == 0 {
		return nil
	}
	// The file's earlier self, best first: what the review compared it with, what it was before the
	// line was written, and the fix, which makes a case of its own undoing.
	type version struct{ commit, path string }
	var bases []version
	if d.base != "" {
		bases = append(bases, version{d.base, d.path})
	}
	if d.side == "+" {
		if commit, name, ok := h.before(ctx, head, d.path, line); ok {
			bases = append(bases, version{commit, name})
		}
		bases = append(bases, version{h.Commit(ctx, d.fix), d.path})
	}
	for _, base := range bases {
		c := &Case{Case: corpus.Case{
			ID: d.id, Description: "A defect in " + d.path + " that was later fixed.",
			Base: map[string]string{}, Head: map[string]string{d.path: masked(d.path, after)},
			Traps: []corpus.Trap{{
				ID: "defect", Kind: bug, Category: d.category, Path: d.path, Anchors: []corpus.Anchor{{Side: d.side, Line: line}}, Why: mask.Text(d.why),
			}},
		}}
		if before, ok := h.text(base.commit, base.path); ok {
			c.Base[d.path] = masked(d.path, before)
		}
		if files, err := source.Load(ctx, c.change("").Files); err == nil && len(files) == 1 && files[0].ChangesCode() && files[0].Changed(d.side, line) {
			return c
		}
	}
	return nil
}

// locate finds the line in text: the nearest that reads as it was recorded. It returns 0 if there is none.
func (d defect) locate(text string) (found int) {
	distance := func(n int) int { return max(n-d.line, d.line-n) }
	for i, line := range lines.Split([]byte(text)) {
		same := strings.TrimSpace(line) == strings.TrimSpace(d.text)
		if d.text == "" {
			same = i+1 == d.line
		}
		if same && (found == 0 || distance(i+1) < distance(found)) {
			found = i + 1
		}
	}
	return found
}

// before names the file as it was just before a line was written. The commit is empty if the line is as old as the file.
func (h history) before(ctx context.Context, head, name string, line int) (commit, was string, ok bool) {
	out, err := h.Run(ctx, "-c", "core.quotePath=false", "blame", "--porcelain", "--no-textconv", "--ignore-revs-file=", "-w",
		fmt.Sprintf("-L%d,%[1]d", line), head, "--", name)
	for row := range strings.Lines(out) {
		if rest, found := strings.CutPrefix(row, "previous "); found {
			commit, was, _ = strings.Cut(strings.TrimSuffix(rest, "\n"), " ")
		}
	}
	return commit, was, err == nil
}

// surround adds the commit's other files to the base, the nearest to the defect first.
func (h history) surround(ctx context.Context, c *Case, commit, centre string, closed func(string) bool) error {
	entries, err := h.Files(ctx, commit)
	if err != nil {
		return err
	}
	distance := func(e git.Entry) int {
		from, to := strings.Split(path.Dir("/"+centre)+"/", "/"), strings.Split(path.Dir("/"+e.Path)+"/", "/")
		for len(from) > 0 && len(to) > 0 && from[0] == to[0] {
			from, to = from[1:], to[1:]
		}
		return len(from) + len(to)
	}
	entries = slices.DeleteFunc(entries, func(e git.Entry) bool {
		return !e.IsFile() || e.Path == centre || !plainPath(e.Path) || closed(e.Path) || strings.Contains("/"+e.Path, "/.")
	})
	slices.SortStableFunc(entries, func(a, b git.Entry) int { return cmp.Compare(distance(a), distance(b)) })
	room := surroundings
	for _, e := range entries[:min(len(entries), 500)] {
		if text, ok := h.text(commit, e.Path); ok && len(text) <= room {
			c.Base[e.Path], room = masked(e.Path, text), room-len(text)
		}
	}
	return nil
}

// closedIn tells which of a repo's files a review there would keep from reviewers.
func closedIn(ctx context.Context, root string) (func(string) bool, error) {
	policy, policyErr := app.Policy(ctx, &change.Change{Root: root})
	s, settingsErr := config.ForRepo(root)
	return func(name string) bool {
		return policy.Refuse(ctx, name) != "" || change.Generated(name, change.OnDisk(root)) != "" || glob.Excluded(s.Exclude, name)
	}, errors.Join(policyErr, settingsErr)
}

func masked(path, text string) string { return string(source.Masked(path, []byte(text))) }
