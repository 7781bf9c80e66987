package app_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

const internal = "blind-review/pkg/internal/"

// layers are the folders of pkg/internal. Each may import itself and those after it.
var layers = []string{
	"command", "stop", "bench", "app", "ledger", "report", "check", "review", "reviewer", "exhibit", "host", "turn", "source", "access",
	"change", "config", "base",
}

func TestImportsPointDown(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./pkg/internal/...")
	list.Dir, list.Stderr = repotest.Checkout(), os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], internal)
		for _, imported := range paths[1:] {
			if to, ours := strings.CutPrefix(imported, internal); ours && layerOf(from) != "testkit" {
				if why := forbidden(from, to); why != "" {
					t.Errorf("%s imports %s: %s", from, to, why)
				}
			}
		}
	}
}

func layerOf(pkg string) string {
	layer, _, _ := strings.Cut(pkg, "/")
	return layer
}

func forbidden(from, to string) string {
	above, below := slices.Index(layers, layerOf(from)), slices.Index(layers, layerOf(to))
	switch {
	case above < 0 || below < 0:
		return "one of them is in no layer; see docs/dev/architecture.md"
	case below < above:
		return "that points up the layers"
	case layerOf(from) == "check" && layerOf(to) == "check":
		return "a check knows no other"
	}
	return ""
}
