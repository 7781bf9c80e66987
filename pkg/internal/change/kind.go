package change

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/glob"
)

// IsDoc reports whether the path is that of prose.
func IsDoc(p string) bool {
	if glob.Named(p, []string{"*requirements*.txt", "constraints*.txt", "cmakelists.txt"}) || path.Base(path.Dir(p)) == "requirements" && glob.Named(p, []string{"*.txt"}) {
		return false
	}
	return glob.Named(p, []string{
		"*.md", "*.markdown", "*.mdx", "*.rst", "*.txt", "*.adoc", "*.asciidoc", "*.rdoc",
		"readme", "license", "licence", "license-mit", "license-apache", "copying", "notice", "authors", "contributors", "changelog", "changes", "news",
	})
}

// IsGenerated reports whether the path is that of a lockfile, a build product or someone else's code.
func IsGenerated(p string) bool {
	return inFolder(p, generatedFolders) || glob.Named(p, []string{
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

func inFolder(p string, folders []string) bool {
	for dir := range strings.SplitSeq(path.Dir(p), "/") {
		if slices.Contains(folders, dir) {
			return true
		}
	}
	return false
}
