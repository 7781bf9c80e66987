package change

import (
	"context"
	"strings"

	"blind-review/pkg/internal/base/git"
)

// Words are what was said around a change. Only the user's can excuse a finding.
type Words struct {
	Prompts  []Prompt  `json:",omitempty"` // the user's, oldest first
	Commands []Command `json:",omitempty"` // that the agent ran, oldest first
	Closings []string  `json:",omitempty"` // the agent's last message of each turn in the change, oldest first
	Commits  []string  `json:",omitempty"` // the author's commit messages, oldest first
}

// Prompt is one thing that the user typed.
type Prompt struct {
	Text     string
	Earlier  bool   `json:",omitempty"` // it is from before this change's work, and holds only as a constraint
	Proposal string `json:",omitempty"` // the agent's message that it answers, if it is as short as "yes, do that"
}

// Command is a shell command and how it ended.
type Command struct {
	Line       string
	Failed     bool   `json:",omitempty"`
	Unfinished bool   `json:",omitempty"` // it was interrupted, or went on in the background
	Output     string `json:",omitempty"` // its end
	EditAfter  bool   `json:",omitempty"` // a file was edited after it ran
}

// ReadCommits takes the messages of the change's latest commits for its author's words.
func (c *Change) ReadCommits(ctx context.Context) {
	if c.BaseSHA == "" || c.BaseSHA == c.HeadSHA {
		return
	}
	out, _ := c.repository().Run(ctx, "log", "-z", "--no-merges", "--reverse", "-n", "20", "--format=%B", c.BaseSHA+".."+c.HeadSHA, "--")
	c.Words.Commits = strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

func (c *Change) repository() git.Repo {
	if c.pinned {
		return c.repo
	}
	return git.Repo{Dir: c.Root}
}
