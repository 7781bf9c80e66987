package host

import (
	"path/filepath"
	"slices"
	"strings"
)

// patchHeaders open the lines of an apply_patch text that name a file.
var patchHeaders = []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "}

// PatchPaths lists each file that a patch in OpenAI's apply_patch format adds, updates, moves or deletes.
func PatchPaths(patch, cwd string) (paths []string) {
	inUpdate := false
	for line := range strings.Lines(patch) {
		if !inUpdate { // there a leading space marks a line of the file; elsewhere a header may be indented
			line = strings.TrimLeft(line, " \t")
		}
		for _, header := range patchHeaders {
			if path, isHeader := strings.CutPrefix(line, header); isHeader {
				paths = append(paths, Resolve(cwd, strings.TrimSpace(path)))
				inUpdate = header == "*** Update File: " || header == "*** Move to: "
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Resolve cleans a path that a tool was given, and joins it to cwd if it is relative.
func Resolve(cwd, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cwd, path)
}
