package change

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Match reports whether a glob covers the slash path p, much as it would in a .gitignore at the root:
// a glob with no inner slash holds at any depth, and one that names a folder covers all in it.
// It errs wide, as a rule that closes files should: "a/" and "a/**" also cover a file named a.
func Match(glob, p string) bool {
	glob = Anchor(glob)
	return doublestar.MatchUnvalidated(glob, p) || doublestar.MatchUnvalidated(glob+"/**", p)
}

// Excluded is Match for globs that spare files their review, and so must cover no more than git's would.
func Excluded(globs []string, p string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		anchored := ExpandClasses(Anchor(glob))
		return MatchFile(anchored+"/**", p) || !strings.HasSuffix(glob, "/") && MatchFile(anchored, p)
	})
}

// MatchFile reports whether an anchored glob matches the file at p itself.
func MatchFile(glob, p string) bool {
	if strings.HasSuffix(glob, "/**") {
		glob += "/*" // or doublestar would match a file with the folder's name
	}
	return doublestar.MatchUnvalidated(glob, p)
}

// ExpandClasses writes out the named classes, as in "[[:digit:]]", which git knows and doublestar does not.
func ExpandClasses(glob string) string {
	if !strings.Contains(glob, "[:") {
		return glob
	}
	// Each ends in a range, so that a hyphen after it starts none. None holds a slash or a line break.
	return strings.NewReplacer(
		"[:alnum:]", "0-9A-Za-z", "[:alpha:]", "A-Za-z", "[:blank:]", "\t - ", "[:digit:]", "0-9", "[:graph:]", "0-~!-.", "[:lower:]", "a-z",
		"[:print:]", "0-~ -.", "[:punct:]", ":-@!-.\\[-`{-~", "[:space:]", "\t - ", "[:upper:]", "A-Z", "[:xdigit:]", "0-9A-Fa-f",
	).Replace(glob)
}

// Anchor rewrites a .gitignore-style glob as one that is matched from the root.
func Anchor(glob string) string {
	glob = strings.TrimSuffix(glob, "/")
	if !strings.Contains(glob, "/") {
		return "**/" + glob
	}
	return strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
}

// IsDoc reports whether the path is that of prose.
func IsDoc(p string) bool {
	if named(p, []string{"*requirements*.txt", "constraints*.txt", "cmakelists.txt"}) || path.Base(path.Dir(p)) == "requirements" && named(p, []string{"*.txt"}) {
		return false
	}
	return named(p, []string{
		"*.md", "*.markdown", "*.mdx", "*.rst", "*.txt", "*.adoc", "*.asciidoc", "*.rdoc",
		"readme", "license", "licence", "license-mit", "license-apache", "copying", "notice", "authors", "contributors", "changelog", "changes", "news",
	})
}

// IsGenerated reports whether the path is that of a lockfile, a build product or someone else's code.
func IsGenerated(p string) bool {
	return inFolder(p, generatedFolders) || named(p, []string{
		"*.lock", "*.lockb", "*.lockfile", "*.lock.json", "*.lock.hcl", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml",
		"go.sum", "go.work.sum", "package.resolved",
		"*.min.js", "*.min.css", "*.bundle.js", "*.js.map", "*.css.map", "*.snap", "*.pyc",
		"*.pb.go", "*.pb.gw.go", "*.pb.cc", "*.pb.h", "*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*_pb.js", "*_pb.ts",
		"*.generated.*", "*_generated.*", "zz_generated*", "*.gen.go", "*.gen.ts", "*.g.dart", "*.freezed.dart", "*.designer.cs",
	})
}

var generatedFolders = []string{
	"node_modules", "bower_components", "vendor", "dist", "generated", "__generated__", "__pycache__", "__snapshots__",
	"site-packages", ".venv", ".tox", ".next", ".nuxt", ".gradle", ".terraform", ".mypy_cache", ".pytest_cache",
}

// IsBinary reports whether data is plainly not text: it has three NUL bytes in a row early on, which UTF-16 does not.
func IsBinary(data []byte) bool {
	start := data[:min(len(data), 8192)]
	return bytes.Contains(start, []byte{0, 0, 0})
}

// Reviewable reports whether a file at this path could ever be shown to a reviewer, and so is worth a copy.
// Of prose, that is the probes' rules.
func Reviewable(p string) bool {
	return !IsGenerated(p) && !IsSecret(p) && (!IsDoc(p) || inFolder(strings.ToLower(p), []string{".code-review"}))
}

func named(p string, globs []string) bool {
	name := strings.ToLower(path.Base(p))
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(glob, name)
		return ok
	})
}

func inFolder(p string, folders []string) bool {
	for dir := range strings.SplitSeq(path.Dir(p), "/") {
		if slices.Contains(folders, dir) {
			return true
		}
	}
	return false
}
