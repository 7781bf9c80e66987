package turn

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"blind-review/pkg/internal/base/store"
)

// block is our word to the agent that no Stop has answered yet. A host says that a Stop follows some hook's block, but
// not whose. Prompts leave it alone, since some hosts deliver a block as a prompt.
type block struct {
	Findings []string // their ids; none for suggestions alone
	Queued   bool     // it is a wake, so a turn that was already running may end first
}

// SetBlock records that the agent is about to be given a block or a wake, with these findings.
func (s *Session) SetBlock(findings []string, wake bool) error {
	var unanswered block
	_ = store.ReadJSON(s.Path("block.json"), &unanswered)
	return store.WriteJSON(s.Path("block.json"), block{slices.Concat(unanswered.Findings, findings), wake})
}

// HasBlock reports whether a block of ours is unanswered.
func (s *Session) HasBlock() bool { return exists(s.Path("block.json")) }

// TakeBlock is called once for each Stop. It reports whether the Stop answers our block, and which findings that gave.
// One that follows no block at all shows that the user interrupted the answer.
func (s *Session) TakeBlock(afterBlock bool) (findings []string, answers bool) {
	var b block
	path := s.Path("block.json")
	if err := store.ReadJSON(path, &b); errors.Is(err, fs.ErrNotExist) { // a damaged one is a block all the same
		return nil, false
	}
	if !afterBlock && b.Queued {
		_ = store.WriteJSON(path, block{Findings: b.Findings})
		return nil, false
	}
	_ = os.Remove(path)
	return b.Findings, afterBlock
}
