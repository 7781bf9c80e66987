package visual

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"blind-review/pkg/internal/change"
)

// fromRoot rewrites a path typed in the working folder as one from the top of the repo.
// The file may be yet to be built.
func fromRoot(root, name string) string {
	rel, inside := change.Within(root, filepath.Join(change.Real(filepath.Dir(name)), filepath.Base(name)))
	if inside && (filepath.IsAbs(name) || meantHere(name, root, filepath.Join(root, path.Dir(MapFile)))) {
		return rel
	}
	return filepath.ToSlash(name)
}

// meantHere reports whether as much of a path exists in the working folder as in any of the others.
func meantHere(name string, others ...string) bool {
	parts := strings.Split(path.Clean(filepath.ToSlash(name)), "/")
	found := func(dir string) int {
		for i, part := range parts {
			dir = filepath.Join(dir, part)
			if _, err := os.Lstat(dir); err != nil {
				return i
			}
		}
		return len(parts)
	}
	for _, dir := range others {
		if parts[0] != ".." && found(dir) > found(".") {
			return false
		}
	}
	return true
}

// globsFromRoot turns the values of --paths into globs for the map.
func globsFromRoot(root string, values []string) ([]string, error) {
	globs := []string{}
	for _, value := range values {
		for _, typed := range splitGlobs(value) {
			glob := globFromRoot(root, typed)
			if strings.HasPrefix(glob+"/", "../") {
				return nil, fmt.Errorf("--paths %q is outside the repo, where no change is seen; name files inside it", typed)
			}
			globs = append(globs, glob)
		}
	}
	return globs, nil
}

var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

// globFromRoot reads a glob as a .gitignore in the working folder would. What the map refuses is left as it is.
func globFromRoot(root, glob string) string {
	glob = windowsSlash.ReplaceAllString(strings.TrimSpace(glob), "/$1")
	here, inside := change.Within(root, change.Real("."))
	switch {
	case glob == "" || glob[0] == '!':
		return glob
	case glob[0] == '/':
		rel, under := change.Within(root, change.Real(glob))
		if !under {
			return glob // anchored at the top
		}
		glob = rel
	default:
		if !inside || !meantHere(glob, root) {
			here = "."
		}
		if first, _, _ := strings.Cut(glob, "/"); first != "." && first != ".." {
			if here == "." {
				return glob
			}
			glob = change.Anchor(glob)
		}
		glob = path.Join(literalBraces.Replace(here), glob)
	}
	switch {
	case glob == ".":
		return "**"
	case glob != ".." && !strings.Contains(glob, "/"):
		return "/" + glob // or it would match at any depth
	}
	return glob
}

// splitGlobs splits a list at the commas that are outside braces and brackets.
func splitGlobs(list string) (globs []string) {
	depth, start := 0, 0
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '\\':
			i++
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth = max(0, depth-1)
		case c == ',' && depth == 0:
			globs, start = append(globs, list[start:i]), i+1
		}
	}
	if start > 0 && strings.TrimSpace(list[start:]) == "" {
		return globs
	}
	return append(globs, list[start:])
}
