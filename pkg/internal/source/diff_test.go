package source_test

import (
	"testing"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/source"
)

func TestNewLine(t *testing.T) {
	const old = "a()\nb()\nc()\n"
	for _, c := range []struct {
		name       string
		head       []byte
		line, want int
	}{
		{"kept and moved down", []byte("x()\ny()\n" + old), 2, 4},
		{"replaced", []byte("x()\na()\ny()\nz()\nc()\n"), 2, 3},
		{"removed", []byte("x()\ny()\na()\nc()\n"), 2, 4},
		{"removed from the top", []byte("c()\n"), 2, 1},
		{"removed from the end", []byte("x()\na()\n"), 3, 2},
		{"emptied", []byte{}, 3, 1},
		{"deleted", nil, 3, 1},
	} {
		files, err := source.Load(t.Context(), []change.File{{Path: "a.py", Base: []byte(old), Head: c.head}})
		if err != nil {
			t.Fatal(err)
		}
		if got := files[0].NewLine(c.line); got != c.want {
			t.Errorf("%s: line %d is now at %d, want %d", c.name, c.line, got, c.want)
		}
	}
}
