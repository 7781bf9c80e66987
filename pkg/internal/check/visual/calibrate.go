package visual

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
)

// Calibration is how the critic did on images whose answers are known. Its JSON is public.
type Calibration struct {
	SchemaVersion int           `json:"schema_version"`
	State         review.State  `json:"state"`
	Reason        string        `json:"reason,omitempty"`
	Misses        int           `json:"misses"`
	Answers       []RawAnswer   `json:"answers"`
	Uncalibrated  []string      `json:"uncalibrated"` // lenses that have no fixtures
	Cost          reviewer.Cost `json:"cost"`
}

// RawAnswer is what one ask made of one fixture.
type RawAnswer struct {
	Lens    string             `json:"lens"`
	Fixture string             `json:"fixture"`
	Want    string             `json:"want"`
	Got     string             `json:"got"` // empty if there was no answer
	Score   map[string]float64 `json:"score,omitempty"`
}

// fixture is a better image and a worse one or, for a tie, one image twice.
type fixture struct {
	name          string
	better, worse []byte
	want          [2]string // of the first ask, and of the swapped one
}

// Calibrating is a check that puts the fixtures of the named lenses, or of all, to the critic both ways round. No
// answer is merged with another, so a critic that always picks one side cannot pass as a tie.
func Calibrating(lenses []string, into *Calibration) *review.Check {
	return &review.Check{Name: checkName, Run: func(ctx context.Context, r *review.Review) error { return into.run(ctx, r, lenses) }}
}

func (c *Calibration) run(ctx context.Context, r *review.Review, lenses []string) error {
	root := r.Change.Root
	b := newBounds(ctx, root, r.Policy, r.Settings)
	named := len(lenses) > 0
	if !named {
		lenses = lensNames(root)
	}
	*c = Calibration{SchemaVersion: 1, State: review.Reviewed, Uncalibrated: []string{}}
	var calls []*review.Call
	for _, lens := range slices.Compact(slices.Sorted(slices.Values(lenses))) {
		text, err := loadLens(lens, b.readOwn)
		if err != nil {
			return err
		}
		fixtures, err := b.fixtures(lens)
		switch {
		case err != nil:
			return err
		case len(fixtures) == 0 && named:
			return fmt.Errorf("the lens %s has no fixtures; %s", lens, fixtureHint(lens))
		case len(fixtures) == 0:
			c.Uncalibrated = append(c.Uncalibrated, lens)
		}
		for _, f := range fixtures {
			calls = append(calls, bothWays(r, text, f.better, f.worse)...)
			c.Answers = append(c.Answers, RawAnswer{Lens: lens, Fixture: f.name, Want: f.want[0]}, RawAnswer{Lens: lens, Fixture: f.name, Want: f.want[1]})
		}
	}
	r.Ask(ctx, calls...)
	for i, call := range calls {
		c.Cost.Add(call.Answer.Cost)
		var a answer
		call.Decode(&a)
		switch t, err := &c.Answers[i], call.Err; {
		case errors.Is(err, reviewer.ErrWaiting):
			c.State, c.Reason = review.Waiting, err.Error()
		case err != nil && c.State == review.Reviewed:
			c.State, c.Reason = review.Failed, err.Error()
		case err == nil:
			t.Got, t.Score = a.Winner, map[string]float64{"A": a.Score.A, "B": a.Score.B}
			if t.Got != t.Want {
				c.Misses++
			}
		}
	}
	return nil
}

func fixtureHint(lens string) string {
	return fmt.Sprintf("put better.png and worse.png, or same.png, in %s/%s/NAME/", lensDir, lens)
}

func lensNames(root string) (names []string) {
	ours, _ := fs.Glob(builtIn, "lenses/*.md")
	theirs, _ := fs.Glob(os.DirFS(root), lensDir+"/*.md")
	for _, file := range slices.Concat(ours, theirs) {
		if name := strings.TrimSuffix(path.Base(file), ".md"); folderName.MatchString(name) && !strings.EqualFold(name, "readme") {
			names = append(names, name)
		}
	}
	return names
}

// fixtures returns the project's fixtures for a lens, or else the built-in ones.
func (b *bounds) fixtures(lens string) ([]fixture, error) {
	own, err := readFixtures(os.DirFS(b.root), lensDir+"/"+lens, func(name string) ([]byte, error) {
		real, _, err := b.open(filepath.Join(b.root, name))
		if err != nil {
			return nil, err
		}
		return readPlain(real)
	})
	if err != nil || len(own) > 0 {
		return own, err
	}
	return readFixtures(builtIn, "lenses/"+strings.ToLower(lens), builtIn.ReadFile)
}

func readFixtures(tree fs.FS, dir string, read func(name string) ([]byte, error)) (fixtures []fixture, err error) {
	load := func(name string) ([]byte, error) {
		data, err := read(name)
		if err != nil {
			return nil, fmt.Errorf("%w; %s", err, fixtureHint(path.Base(dir)))
		}
		pixels, err := decode(data, name)
		if err != nil {
			return nil, err
		}
		return encode(pixels, name)
	}
	entries, _ := fs.ReadDir(tree, dir)
	for _, e := range entries {
		if e.Type().IsRegular() || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		f, at := fixture{name: e.Name(), want: [2]string{"A", "B"}}, dir+"/"+e.Name()+"/"
		better, worse := at+"better.png", at+"worse.png"
		if _, err := fs.Stat(tree, at+"same.png"); err == nil {
			better, worse, f.want = at+"same.png", at+"same.png", [2]string{tie, tie}
		}
		var errs [2]error
		f.better, errs[0] = load(better)
		f.worse, errs[1] = load(worse)
		if err := cmp.Or(errs[:]...); err != nil {
			return nil, err
		}
		fixtures = append(fixtures, f)
	}
	return fixtures, nil
}

// Text writes the calibration for a terminal.
func (c *Calibration) Text(w io.Writer) error {
	var b strings.Builder
	switch {
	case c.State == review.Waiting:
		fmt.Fprintf(&b, "Calibration is %s\n", inert.Code(c.Reason))
	case c.State == review.Failed:
		fmt.Fprintf(&b, "Calibration did not finish: %s\n", inert.Code(c.Reason))
	case c.Misses > 0:
		fmt.Fprintf(&b, "Calibration missed %d of %d answers; sharpen the lens, or choose another model\n", c.Misses, len(c.Answers))
	default:
		fmt.Fprintf(&b, "Calibration passed: %d of %[1]d answers are right\n", len(c.Answers))
	}
	for _, t := range c.Answers {
		if t.Got != "" {
			outcome := "ok"
			if t.Got != t.Want {
				outcome = "MISS"
			}
			fmt.Fprintf(&b, "  %-4s %-24s want %-3s got %-3s (A %g, B %g)\n", outcome, inert.Code(t.Lens+"/"+t.Fixture), t.Want, t.Got, t.Score["A"], t.Score["B"])
		}
	}
	for _, lens := range c.Uncalibrated {
		fmt.Fprintf(&b, "Note: the lens %s has no fixtures, so it was not tried; %s\n", lens, fixtureHint(lens))
	}
	_, err := io.WriteString(w, b.String()+spent(c.Cost)+"\n")
	return err
}
