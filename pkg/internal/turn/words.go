package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
)

// What is said in a session is kept under words/, a file to each remark. Remarks and pending work both name the user's
// turn that they came in, and that is all that ties them. Noting words is best effort: a review can do without them.

// How many remarks are kept.
const (
	firstPrompts   = 4 // of a session, since constraints come early
	latestPrompts  = 20
	latestCommands = 60
	latestClosings = 6
)

// userTurn names all that follows from one prompt of the user's, up to their next turn.
type userTurn struct {
	Session string
	Began   int64 // in nanoseconds
}

// remark is a prompt, a command or a closing message.
type remark struct {
	Turn     userTurn
	At       time.Time
	Masked   bool            `json:",omitempty"`
	PromptID string          `json:",omitempty"`
	Prompt   *change.Prompt  `json:",omitempty"`
	Command  *change.Command `json:",omitempty"`
	Closing  string          `json:",omitempty"`

	path string
}

// currentTurn is false if the settings keep no words.
func (s *Session) currentTurn() (t userTurn, keepsWords bool) {
	err := store.ReadJSON(s.Path("turn.json"), &t)
	return t, err == nil
}

// turnOf is the turn that a Stop belongs to. A background hook may run after the next one has begun.
func (s *Session) turnOf(promptID string, remarks []remark) (t userTurn, keepsWords bool) {
	t, keepsWords = s.currentTurn()
	for _, e := range remarks {
		if promptID != "" && e.PromptID == promptID && e.Turn.Session == t.Session {
			t = e.Turn
		}
	}
	return t, keepsWords
}

func (s *Session) note(e remark) {
	e.At = time.Now()
	data, _ := json.Marshal(e)
	if hasRoom(len(data)) {
		_ = store.Write(s.Path("words", fmt.Sprintf("%020d-%d", e.At.UnixNano(), os.Getpid())), data)
	}
}

// remarks are sorted by time.
func (s *Session) remarks() (all []remark) {
	files, _ := os.ReadDir(s.Path("words"))
	for _, f := range files {
		if f.Name()[0] == '.' { // still being written
			continue
		}
		e := remark{path: s.Path("words", f.Name())}
		if err := store.ReadJSON(e.path, &e); err != nil {
			_ = os.Remove(e.path) // it could never be masked
			continue
		}
		all = append(all, e)
	}
	return all
}

func (s *Session) dropWords() { s.remove("words", "turn.json", "block.sum") }

// beginWords starts a turn with the prompt, unless the user did not write it: then the turn before goes on.
func (s *Session) beginWords(p Prompt, keep bool) {
	if !keep {
		s.dropWords()
		return
	}
	t, known := s.currentTurn()
	if !known || s.isUsers(p) {
		t = userTurn{store.Key(s.dir), time.Now().UnixNano()}
		if err := store.WriteJSON(s.Path("turn.json"), t); err != nil {
			s.dropWords() // else the last request would pass for this one
			return
		}
	}
	s.notePrompt(p)
	s.sweepWords(s.remarks(), t, time.Time{})
}

// notePrompt adds the prompt to the current turn.
func (s *Session) notePrompt(p Prompt) {
	t, keepsWords := s.currentTurn()
	if !keepsWords || !s.isUsers(p) {
		return
	}
	said := &change.Prompt{Text: message(p.Text)}
	if p.LastClosing != nil && isAssent(p.Text) {
		said.Proposal = message(p.LastClosing())
	}
	s.note(remark{Turn: t, PromptID: p.ID, Prompt: said})
}

// isUsers is false for our own unanswered block, which some hosts deliver as a prompt.
func (s *Session) isUsers(p Prompt) bool {
	if p.Notification || strings.TrimSpace(p.Text) == "" {
		return false
	}
	stored, err := os.ReadFile(s.Path("block.sum"))
	if err != nil || !s.HasBlock() {
		return true
	}
	for line := range strings.Lines(p.Text) {
		if sum := lineSum(line); sum != "" && strings.Contains(string(stored), sum) {
			return false
		}
	}
	return true
}

// lineSum is empty for a line so short that anyone might write it.
func lineSum(line string) string {
	line = strings.TrimSpace(line)
	if len(line) < 40 {
		return ""
	}
	return store.Key(line)
}

// NoteBlock records how to tell a block's reason from a prompt of the user's.
func (s *Session) NoteBlock(reason string) {
	if _, keepsWords := s.currentTurn(); !keepsWords || reason == "" {
		return
	}
	var sums []string
	for line := range strings.Lines(reason) {
		sums = append(sums, lineSum(line))
	}
	_ = store.Write(s.Path("block.sum"), []byte(strings.Join(sums, "\n")))
}

// NoteCommand records a shell command that has just ended.
func (s *Session) NoteCommand(c change.Command) {
	if t, keepsWords := s.currentTurn(); keepsWords {
		c.Line, c.Output = bothEnds(c.Line, maxCommandLine), lastLines(c.Output, maxRawOutput)
		s.note(remark{Turn: t, Command: &c})
	}
}

// NoteClosing records the agent's last message before a Stop.
func (s *Session) NoteClosing(promptID, text string) {
	if t, keepsWords := s.turnOf(promptID, s.remarks()); keepsWords && text != "" {
		s.note(remark{Turn: t, Closing: message(text)})
	}
}

// SweepWords removes what no pending work needs, once a Stop that began at that time has been dealt with.
func (s *Session) SweepWords(ctx context.Context, promptID string, stopped time.Time) {
	s.editWords(ctx, func(remarks []remark) {
		t, _ := s.turnOf(promptID, remarks)
		s.sweepWords(remarks, t, stopped)
	})
}

func (s *Session) editWords(ctx context.Context, edit func([]remark)) {
	if exists(s.Path("words")) { // else the lock would bring back the folder of a session that has ended
		_ = s.record(ctx, func() error {
			edit(s.remarks())
			return nil
		})
	}
}

// sweepWords keeps this session's prompts, the words of pending work, and what has been said since turn t stopped.
func (s *Session) sweepWords(remarks []remark, t userTurn, stopped time.Time) {
	pending := s.pendingTurns()
	prompts := map[string][]remark{} // by session
	var commands, closings, spent []remark
	for _, e := range remarks {
		session := e.Turn.Session
		ongoing := session == t.Session && (e.Turn.Began > t.Began || e.Turn == t && e.At.After(stopped))
		switch {
		case e.Prompt != nil && (session == t.Session || slices.ContainsFunc(pending, func(p userTurn) bool { return p.Session == session })):
			prompts[session] = append(prompts[session], e)
		case !ongoing && !slices.Contains(pending, e.Turn):
			spent = append(spent, e)
		case e.Command != nil:
			commands = append(commands, e)
		default:
			closings = append(closings, e)
		}
	}
	spent = slices.Concat(spent, allBut(commands, latestCommands), allBut(closings, latestClosings))
	for _, all := range prompts {
		spent = append(spent, allBut(all[min(len(all), firstPrompts):], latestPrompts)...)
	}
	for _, e := range spent {
		_ = os.Remove(e.path)
	}
}

// allBut leaves out the last n.
func allBut(remarks []remark, n int) []remark { return remarks[:max(0, len(remarks)-n)] }

func (s *Session) pendingTurns() (turns []userTurn) {
	for _, path := range s.batches() {
		data, _ := os.ReadFile(path)
		var named []userTurn
		_ = json.Unmarshal([]byte(gjson.GetBytes(data, "Turns").Raw), &named) // the files after it can be large
		turns = append(turns, named...)
	}
	return turns
}

// endWords keeps, of a session that is over, only the words of its pending work.
func (s *Session) endWords() {
	s.sweepWords(s.remarks(), userTurn{}, time.Time{})
}

// AddWords masks the stored words, which the hooks could not, and gives each work its own. The prompt is that of the Stop.
func (s *Session) AddWords(ctx context.Context, pending []*Work, promptID string, mask func(string) string) {
	s.editWords(ctx, func(remarks []remark) {
		stopping, keepsWords := s.turnOf(promptID, remarks)
		if keepsWords {
			s.sweepWords(remarks, stopping, time.Time{})
		}
		remarks = s.remarks()
		for i := range remarks {
			remarks[i].mask(mask)
		}
		for _, w := range pending {
			turns := w.origin.Turns
			// A turn that wrote nothing may still test, and report on, the work of an interrupted one.
			if keepsWords && !w.Told {
				turns = append(slices.Clone(turns), stopping)
			}
			w.Change.Words = wordsOf(remarks, turns, w.origin.Edited)
			w.Latest.Words = w.Change.Words
		}
	})
}

// mask rewrites the remark's file, or failing that removes it.
func (e *remark) mask(mask func(string) string) {
	if e.Masked {
		return
	}
	e.Masked, e.Closing = true, mask(e.Closing)
	if p := e.Prompt; p != nil {
		p.Text, p.Proposal = mask(p.Text), mask(p.Proposal)
	}
	if c := e.Command; c != nil {
		output := mask(c.Output)
		c.Line, c.Output = mask(c.Line), strings.ToValidUTF8(output[max(0, len(output)-maxOutput):], "")
	}
	if err := store.WriteJSON(e.path, e); err != nil {
		_ = os.Remove(e.path)
	}
}

// wordsOf returns what was said in these turns, with the prompts before and between them.
func wordsOf(remarks []remark, turns []userTurn, edited time.Time) (words change.Words) {
	for _, e := range remarks {
		before := slices.ContainsFunc(turns, func(t userTurn) bool { return t.Began >= e.Turn.Began })
		since := slices.ContainsFunc(turns, func(t userTurn) bool { return t.Session == e.Turn.Session && t.Began <= e.Turn.Began })
		switch {
		case e.Prompt != nil && before:
			p := *e.Prompt
			p.Earlier = !since
			words.Prompts = append(words.Prompts, p)
		case !slices.Contains(turns, e.Turn):
		case e.Command != nil:
			c := *e.Command
			c.EditAfter = edited.After(e.At)
			words.Commands = append(words.Commands, c)
		default:
			words.Closings = append(words.Closings, e.Closing)
		}
	}
	words.Closings = slices.Compact(words.Closings) // a second copy of the plugin notes each again
	return words
}

// origin ties pending work to what was said around it.
type origin struct {
	Turns  []userTurn `json:",omitempty"`
	Edited time.Time  `json:",omitzero"` // when a file was last written
}

func (o *origin) add(other origin) {
	o.Turns = slices.Concat(o.Turns, other.Turns)
	slices.SortFunc(o.Turns, func(a, b userTurn) int { return cmp.Compare(a.Began, b.Began) })
	o.Turns = slices.Compact(o.Turns)
	o.noteEdit(other.Edited)
}

// noteEdit ignores a time in the future, which an archive can give a file.
func (o *origin) noteEdit(at time.Time) {
	if at.After(o.Edited) && at.Before(time.Now()) {
		o.Edited = at
	}
}

// setOrigin ties a new batch to the current turn.
func (s *Session) setOrigin(b *batch) {
	t, keepsWords := s.currentTurn()
	if !keepsWords {
		return
	}
	b.Turns = []userTurn{t}
	for _, f := range b.Files {
		b.noteEdit(changedAt(filepath.Join(b.Root, f.Path)))
	}
}
