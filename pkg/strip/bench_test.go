package strip

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

// stripAll reads, strips and writes the files on all cores.
func stripAll(paths []string) error {
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range paths {
		g.Go(func() error {
			src, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			r, err := File(path, src)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return os.WriteFile(path+".stripped", r.Code, 0o600)
		})
	}
	return g.Wait()
}

// BenchmarkBesideCloc gives the same files to this package and to cloc --strip-comments.
func BenchmarkBesideCloc(b *testing.B) {
	for _, corpus := range []struct {
		name string
		list func(testing.TB) []string
	}{{"go", goCorpus}, {"python", pythonCorpus}, {"javascript", javascriptCorpus}} {
		dir, size := b.TempDir(), 0
		var paths []string
		for i, path := range spread(corpus.list(b), 1000) {
			src, err := os.ReadFile(path)
			if _, refused := File(path, src); err != nil || refused != nil {
				continue
			}
			paths, size = append(paths, filepath.Join(dir, fmt.Sprint(i, filepath.Ext(path)))), size+len(src)
			if err := os.WriteFile(paths[len(paths)-1], src, 0o600); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(corpus.name+"/strip", func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				if err := stripAll(paths); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(corpus.name+"/cloc", func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				output(b, strings.Join(paths, "\n"), "cloc", "--strip-comments=cloc", "--original-dir", "--skip-uniqueness",
					"--quiet", "--processes="+strconv.Itoa(runtime.GOMAXPROCS(0)), "--list-file=-")
			}
		})
	}
}

// BenchmarkMemory reports the resident memory, a grammar's included, after 1,000 files and after 10,000.
func BenchmarkMemory(b *testing.B) {
	all := samples(b)
	resident := func() float64 {
		runtime.GC()
		statm, err := os.ReadFile("/proc/self/statm")
		if err != nil {
			b.Skip("needs Linux")
		}
		pages, _ := strconv.Atoi(strings.Fields(string(statm))[1])
		return float64(pages*os.Getpagesize()) / 1e6
	}
	for b.Loop() {
		for n := 1; n <= 10000; n++ {
			s := all[n%len(all)]
			_, _ = File(s.File, []byte(strings.Repeat(s.Text+"\n", 20))) // a refusal must not leak either
			if n == 1000 || n == 10000 {
				b.ReportMetric(resident(), fmt.Sprintf("MB@%d", n))
			}
		}
	}
}

// BenchmarkHostile times the inputs that are built to be slow.
func BenchmarkHostile(b *testing.B) {
	fill := func(unit string) string { return strings.Repeat(unit, maxSize/len(unit)) }
	nest := func(open, closer string) string {
		return strings.Repeat(open, 10000) + "1" + strings.Repeat(closer, 10000)
	}
	for _, tt := range [][2]string{
		{"minified.js", fill(`function a(b){return/'/.test(b)?b/2:"//"}/*c*/`)},
		{"minified.ts", fill(`function a(b){return/'/.test(b)?b/2:"//"}/*c*/`)},
		{"minified.json", "[" + fill(`{"a":"//b"},`)[12:] + "1]"},
		{"minified.css", fill(`a{b:url(c)}/*d*/`)},
		{"nested.py", "a = " + nest("(", ")")},
		{"nested.rs", "const A: B = " + nest("(", ")") + ";"},
		{"templates.js", nest("`${", "}`")},
	} {
		b.Run(tt[0], func(b *testing.B) {
			stripped := 0.0
			for b.Loop() {
				if _, err := File(tt[0], []byte(tt[1])); err == nil {
					stripped = 1
				}
			}
			b.ReportMetric(stripped, "stripped")
		})
	}
}
