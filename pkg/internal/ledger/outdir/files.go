package outdir

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"blind-review/pkg/internal/change"
)

type input struct{ abs, name string }

// Files strips files and folders to the same relative paths under out, on all cores.
func Files(ctx context.Context, paths []string, out string) (*Manifest, error) {
	sources, err := gather(paths, change.Real(out))
	if err != nil {
		return nil, err
	}
	m := &Manifest{Files: make([]Entry, len(sources))}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range sources {
		g.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			m.Files[i].Path = s.name
			m.Files[i].Action, err = stripTo(s, filepath.Join(out, s.name))
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return m, m.write(out)
}

func stripTo(s input, target string) (string, error) {
	src, skip := change.ReadFile(s.abs)
	if skip == change.TooLarge && startsBinary(s.abs) {
		skip = change.Binary
	}
	if words := leftOut(change.File{Path: s.name, Skip: skip}); words != "" {
		return words, nil
	}
	code, err := stripSide(filepath.ToSlash(s.abs), src)
	words, verbatim := action(err)
	if verbatim {
		code = src
	} else if err != nil {
		return words, nil
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return "", err
	}
	_ = os.Remove(target) // never write through a link that was left there
	return words, os.WriteFile(target, code, 0o600)
}

// gather names each input's place under out, and refuses before anything is written if two clash or one would be overwritten.
func gather(paths []string, out string) (sources []input, err error) {
	taken := map[string]string{"manifest.json": "the manifest"}
	inputs := map[string]bool{}
	for _, p := range paths {
		info, err := os.Stat(p)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s; check the path", p)
		}
		abs, name := change.Real(p), filepath.ToSlash(filepath.Clean(p))
		if !filepath.IsLocal(p) {
			typed, _ := filepath.Abs(p)
			name = filepath.Base(typed)
		}
		inner := []string{""}
		if info.IsDir() {
			if inner, err = change.Walk(abs); err != nil {
				return nil, err
			}
		}
		for _, rel := range inner {
			s := input{filepath.Join(abs, rel), path.Join(name, rel)}
			_, inOut := change.Within(out, s.abs)
			if _, outHoldsAll := change.Within(out, abs); inOut && !outHoldsAll || taken[s.name] == s.abs {
				continue // an earlier run's output, or named twice
			}
			if other := taken[s.name]; other != "" {
				return nil, fmt.Errorf("%s and %s clash: both would be written to %s; run from a folder that holds both, with relative paths", other, s.abs, s.name)
			}
			taken[s.name], inputs[s.abs] = s.abs, true
			sources = append(sources, s)
		}
	}
	for name, from := range taken {
		if target := change.Real(filepath.Join(out, name)); inputs[target] {
			return nil, fmt.Errorf("stripping %s would overwrite %s; choose another --out", from, target)
		}
	}
	return sources, nil
}
