// Package change says what is under review: files before and after, and the tree they belong to.
// It knows nothing of languages, so the hook executables can use it.
package change

import (
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"blind-review/pkg/internal/base/git"
)

// MaxFile is the size of the largest file that is read.
const MaxFile = 2 << 20

// Skip is the reason why a file's content is not at hand.
type Skip string

// The reasons.
const (
	TooLarge   Skip = "larger than 2 MB"
	Binary     Skip = "binary"
	Link       Skip = "a symbolic link, which is never followed"
	NoContent  Skip = "no file content, such as a submodule"
	Unreadable Skip = "could not be read"
	NotFetched Skip = "missing from this partial clone; `git diff` on the same commits fetches it"
	Ignored    Skip = "ignored by git"
	NoBaseline Skip = "its earlier content was not recorded"
	NotListed  Skip = "outside git, only the first 20,000 entries are watched for what commands write; run `git init`"
	NotKept    Skip = "not recorded, as it lay among generated files"

	UnknownAuthor Skip = "changed while none of the agent's tools was running, so by you or by a background command"
	OffBranch     Skip = "also changed by a commit that is not checked out"
)

// File is one path before and after. A side is nil where the file does not exist.
type File struct {
	Path        string // from the root, with slashes
	Base, Head  []byte
	Skip        Skip     `json:",omitempty"`
	Partly      Skip     `json:",omitempty"` // why some of what happened to it is not between Base and Head
	Traces      []uint32 `json:",omitempty"` // of a secret's base side, in place of it
	HandWritten bool     `json:",omitempty"` // an edit tool wrote it, or the user named it, so it is not taken for generated
}

// Origin is what set off the review of a change.
type Origin int

// The origins.
const (
	Asked Origin = iota // a person asked for the review
	Turn                // an agent's pending work, at the end of a turn
)

// Content is the file after the change or, if it is gone, before.
func (f File) Content() []byte {
	if f.Head == nil {
		return f.Base
	}
	return f.Head
}

// Change is a set of files to review.
type Change struct {
	Root             string // the user's folder
	Origin           Origin
	Base, Target     string // what is compared, in the user's words
	BaseSHA, HeadSHA string // empty where there is no commit
	Whole            bool   // the files are reviewed whole, not as a difference
	Files            []File // by path
	Words            Words

	repo    git.Repo // holds HeadSHA, when pinned
	baseTip string   // where BaseSHA is a merge base, the commit that was named
	pinned  bool     // the head side is HeadSHA, not the work tree
	scratch string

	noCheckout bool // Root is a git folder, and holds none of the project's files

	attributes attributes
	reading    sync.Mutex                        // guards blobs
	blobs      *git.Blobs                        // of repo, once a pinned file has been read
	ids        atomic.Pointer[map[string]string] // the blob of each file, once a pinned tree has been listed
}

// Pinned reports whether the head side is a commit. If so, Root does not show it; Read does.
func (c *Change) Pinned() bool { return c.pinned }

// Close removes what was fetched for the change.
func (c *Change) Close() {
	if c.blobs != nil {
		c.blobs.Close()
	}
	if c.scratch != "" {
		_ = os.RemoveAll(c.scratch)
	}
}

// File returns the changed file at path, or nil.
func (c *Change) File(path string) *File {
	if i, ok := slices.BinarySearchFunc(c.Files, path, func(f File, p string) int { return strings.Compare(f.Path, p) }); ok {
		return &c.Files[i]
	}
	return nil
}

// Sort puts Files in order, one to a path.
func (c *Change) Sort() {
	slices.SortStableFunc(c.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	c.Files = slices.CompactFunc(c.Files, func(a, b File) bool { return a.Path == b.Path })
}
