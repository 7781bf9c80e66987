package cli_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"blind-review/pkg/internal/testkit/repotest"
)

var (
	codeFence    = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan     = regexp.MustCompile("`[^`]*`")
	linkTarget   = regexp.MustCompile(`\]\(([^)\s]+)`)
	headingTitle = regexp.MustCompile(`(?m)^#+ +(.+)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestDocLinks(t *testing.T) {
	t.Parallel()
	for _, link := range brokenLinks(t, os.DirFS(repotest.Checkout()), "README.md", "docs", "skills") {
		t.Errorf("%s does not resolve", link)
	}
}

func TestDocLinksFindsBrokenOnes(t *testing.T) {
	t.Parallel()
	tree := fstest.MapFS{
		"docs/a.md": {Data: []byte("# Top\n[1](#top) [2](sub/b.md#bench-run) [3](https://example.com) `[4](code.md)`\n" +
			"[5](gone.md) [6](#gone) [7](sub/b.md#fenced)\n")},
		"docs/sub/b.md": {Data: []byte("## `bench run`\n```sh\n# fenced\n```\n[8](../a.md) ![9](a.png)\n")},
	}
	want := []string{"docs/a.md: gone.md", "docs/a.md: #gone", "docs/a.md: sub/b.md#fenced", "docs/sub/b.md: a.png"}
	if got := brokenLinks(t, tree, "docs"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// brokenLinks lists the relative links, in the Markdown under roots, whose file or heading is missing.
func brokenLinks(t *testing.T, tree fs.FS, roots ...string) (broken []string) {
	t.Helper()
	visit := func(page string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(page) != ".md" {
			return err
		}
		prose := codeSpan.ReplaceAllString(withoutFences(t, tree, page), "")
		for _, link := range linkTarget.FindAllStringSubmatch(prose, -1) {
			if !strings.Contains(link[1], ":") && !resolves(t, tree, page, link[1]) {
				broken = append(broken, fmt.Sprintf("%s: %s", page, link[1]))
			}
		}
		return nil
	}
	for _, root := range roots {
		check(t, fs.WalkDir(tree, root, visit))
	}
	return broken
}

func resolves(t *testing.T, tree fs.FS, page, link string) bool {
	t.Helper()
	file, anchor, hasAnchor := strings.Cut(link, "#")
	if file != "" {
		page = path.Join(path.Dir(page), file)
	}
	if _, err := fs.Stat(tree, page); err != nil {
		return false
	}
	if !hasAnchor {
		return true
	}
	for _, heading := range headingTitle.FindAllStringSubmatch(withoutFences(t, tree, page), -1) {
		// This is how GitHub makes an anchor of a heading.
		if anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") {
			return true
		}
	}
	return false
}

func withoutFences(t *testing.T, tree fs.FS, page string) string {
	t.Helper()
	text, err := fs.ReadFile(tree, page)
	check(t, err)
	return codeFence.ReplaceAllString(string(text), "")
}
