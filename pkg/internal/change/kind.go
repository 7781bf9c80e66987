package change

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"blind-review/pkg/internal/base/glob"
)

// IsBinary reports whether data is plainly not text: it has three NUL bytes in a row early on, which UTF-16 does not.
func IsBinary(data []byte) bool {
	start := data[:min(len(data), 8192)]
	return bytes.Contains(start, []byte{0, 0, 0})
}

// IsAsset reports whether the path is by its ending that of an image, a recording, a font, an archive or a data dump.
func IsAsset(p string) bool {
	switch strings.ToLower(path.Ext(p)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".heic", ".bmp", ".tif", ".tiff", ".ico", ".psd", ".exr", ".dcm", ".pdf",
		".mp3", ".wav", ".flac", ".ogg", ".m4a", ".mp4", ".mov", ".avi", ".mkv", ".webm", ".ttf", ".otf", ".woff", ".woff2",
		".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".tar", ".jar", ".o", ".so", ".dll", ".class", ".wasm",
		".npy", ".npz", ".pt", ".pkl", ".h5", ".onnx", ".safetensors", ".parquet":
		return true
	}
	return false
}

// IsDoc reports whether a file is prose. One with no extension, such as CHANGES, is so only if its content is given and is no script.
func IsDoc(p string, content []byte) bool {
	if glob.Named(p, []string{"*requirements*.txt", "constraints*.txt", "cmakelists.txt"}) || glob.Match("**/requirements/*.txt", p) {
		return false
	}
	return glob.Named(p, []string{"*.md", "*.markdown", "*.mdx", "*.mdc", "*.rst", "*.txt", "*.adoc", "*.asciidoc", "*.rdoc"}) ||
		content != nil && !bytes.HasPrefix(content, []byte("#!")) && !glob.Match("{bin,scripts,libexec}", path.Dir(p)) && glob.Named(p, []string{
			"readme", "license", "licence", "license-mit", "license-apache", "copying", "notice", "authors", "contributors", "changelog", "changes", "news",
		})
}

// Instructs reports whether a file of prose is by its path one that a model or a build may act on.
func Instructs(p string) bool {
	p = strings.ToLower(p)
	return glob.Named(p, []string{"skill.md", "claude.md", "claude.local.md", "agents.md", "gemini.md", "*instructions.md", "*prompt*", "*.mdx", "*.mdc"}) ||
		glob.Named(p, []string{"system*.txt", "conanfile.txt", "meson_options.txt", "runtime.txt", "robots.txt"}) ||
		path.Ext(p) == ".txt" && glob.Match("templates", path.Dir(p)) ||
		glob.Match("{prompt,prompts,skills,.claude,.agents,.codex,.cursor,.gemini,.code-review}", path.Dir(p)) ||
		glob.Match("{.windsurf,.clinerules,.roo,.kiro,.continue,.opencode,.junie,.amazonq}", path.Dir(p)) ||
		glob.Match("/.github/{instructions,chatmodes}", path.Dir(p)) ||
		// A plugin may lie anywhere in a repo. A manual has folders of these names too.
		glob.Match("{commands,agents,output-styles}", path.Dir(p)) && !glob.Match("{doc,docs,documentation,site,website}", path.Dir(p))
}

// Generated returns the rule by which the path is that of a lockfile, a build product or someone else's code, or "".
// Has reports whether there is a file at a path from the root.
func Generated(p string, has func(name string) bool) Rule {
	if GeneratedTop(p, has) != "" {
		return GeneratedFolder
	}
	if glob.Named(p, []string{
		"*.lock", "*.lockb", "*.lockfile", "*.lock.json", "*.lock.hcl", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml",
		"go.sum", "go.work.sum", "package.resolved",
		"*.min.js", "*.min.css", "*.js.map", "*.css.map", "*.snap", "*.pyc",
		"*.pb.go", "*.pb.gw.go", "*.pb.cc", "*.pb.h", "*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*_pb.js", "*_pb.ts",
		"*.generated.*", "zz_generated*", "*.gen.go", "*.gen.ts", "*.g.dart", "*.freezed.dart", "*.designer.cs",
	}) {
		return GeneratedName
	}
	return ""
}

// GeneratedTop returns the outermost dependency or build folder that the path is in, or "".
func GeneratedTop(p string, has func(name string) bool) string {
	dir := ""
	for name := range strings.SplitSeq(path.Dir(p), "/") {
		manifests, known := toolFolders[name]
		if known && (manifests == nil || slices.ContainsFunc(manifests, func(m string) bool { return has(path.Join(dir, m)) })) {
			return path.Join(dir, name)
		}
		dir = path.Join(dir, name)
	}
	return ""
}

// toolFolders are filled by a tool, beside one of its manifests. A name that only a tool would give needs none.
var toolFolders = map[string][]string{
	"vendor":           {"go.mod", "go.work", "composer.json", "Gemfile", "Cargo.toml"},
	"dist":             {"package.json", "pyproject.toml", "setup.py"},
	"bower_components": {"bower.json"},
	"node_modules":     nil, "site-packages": nil, "__pycache__": nil, "__generated__": nil, "__snapshots__": nil,
	".venv": nil, ".tox": nil, ".next": nil, ".nuxt": nil, ".gradle": nil, ".terraform": nil, ".mypy_cache": nil, ".pytest_cache": nil,
}

// OnDisk is Generated's has for the folder root as it is now. It remembers its answers, and is for one goroutine.
func OnDisk(root string) func(name string) bool {
	known := map[string]bool{}
	return func(name string) bool {
		if _, asked := known[name]; !asked {
			_, err := os.Lstat(filepath.Join(root, name))
			known[name] = err == nil
		}
		return known[name]
	}
}
