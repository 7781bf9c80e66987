package change

import (
	"context"
	"fmt"

	"blind-review/pkg/internal/base/git"
)

// Commits is commit head against commit base in the git folder of any clone, bare or not. Unlike Range, it takes
// nothing from a checkout, so every clone gives the same change.
func Commits(ctx context.Context, gitDir, base, head string) (*Change, error) {
	c, err := Range(ctx, git.Bare(gitDir), base+".."+head)
	if err != nil {
		return nil, err
	}
	c.noCheckout = true
	return c, nil
}

// ReplaceHead makes head the content of an existing file after a pinned change, which need not have touched it.
// It must be called before the change is reviewed.
func (c *Change) ReplaceHead(ctx context.Context, name string, head []byte) error {
	old := c.Read(ctx, name)
	if old == nil {
		return fmt.Errorf("%q is not a file that can be read in %s; check the path", name, c.Target)
	}
	if f := c.File(name); f != nil {
		f.Head = head
		return nil
	}
	c.Files = append(c.Files, File{Path: name, Base: old, Head: head})
	c.Sort()
	return nil
}
