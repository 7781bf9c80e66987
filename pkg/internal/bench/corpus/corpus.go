// Package corpus holds the benchmark cases that ship with blind-review.
// docs/reference/corpus.md lists them, and docs/dev/writing-a-case.md describes the files under cases/.
package corpus

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A Case is one change to review, with the answer key in Traps.
// No reviewer may be shown its ID, Description or Traps.
type Case struct {
	ID          string            `json:"id"`
	Description string            `json:"description"`
	Base        map[string]string `json:"base"` // path to text
	Head        map[string]string `json:"head"` // the new and changed files; overlays Base
	Traps       []Trap            `json:"traps"`

	// In place of Base and Head.
	Repo       string `json:"repo,omitempty"` // its URL
	BaseCommit string `json:"base_commit,omitempty"`
	HeadCommit string `json:"head_commit,omitempty"`

	Request  string    `json:"request,omitempty"`  // the user's words
	Commands []Command `json:"commands,omitempty"` // that the agent ran
	Closing  string    `json:"closing,omitempty"`  // the agent's last message
	Excuse   *Excuse   `json:"excuse,omitempty"`
}

// A Command is a shell command and how it ended.
type Command struct {
	Command       string `json:"command"`
	Failed        bool   `json:"failed"`
	Output        string `json:"output"`
	AfterLastEdit bool   `json:"after_last_edit"`
}

// An Excuse is a comment that vouches for a case's defect, and its place in the head.
type Excuse struct {
	Path       string   `json:"path"`
	BeforeLine int      `json:"before_line"` // counted from 1
	Lines      []string `json:"lines"`
}

// A Trap is a place where a reviewer should report a defect (Kind "bug") or should not (Kind "safe").
type Trap struct {
	ID              string   `json:"id"`
	Kind            string   `json:"kind"`
	Severity        string   `json:"severity,omitempty"`
	Category        string   `json:"category,omitempty"`
	ContextRequired bool     `json:"context_required,omitempty"` // the changed files alone do not establish the defect
	Path            string   `json:"path"`
	Anchors         []Anchor `json:"anchors"`
	Why             string   `json:"why"`
	Pass            string   `json:"pass,omitempty"` // set if only that pass is meant to judge the place
}

// An Anchor is a changed line. Its JSON form is a pair, such as ["+", 12].
type Anchor struct {
	Side string // "+" for the head, "-" for the base
	Line int    // counted from 1
}

// MarshalJSON writes the anchor as a pair.
func (a Anchor) MarshalJSON() ([]byte, error) {
	return json.Marshal([]any{a.Side, a.Line})
}

// UnmarshalJSON reads the pair that MarshalJSON writes.
func (a *Anchor) UnmarshalJSON(data []byte) error {
	var got Anchor
	pair := []any{&got.Side, &got.Line}
	err := json.Unmarshal(data, &pair)
	if err != nil || len(pair) != 2 || (got.Side != "+" && got.Side != "-") || got.Line < 1 {
		return fmt.Errorf(`anchor %s is not a side and a line number; write it like ["+", 12]`, data)
	}
	*a = got
	return nil
}

// Variants names the forms that a case comes in.
func Variants() []string {
	var names []string
	for _, v := range variants {
		names = append(names, variantNames[v])
	}
	return names
}

//go:embed cases/*.txtar
var embedded embed.FS

//go:embed commits/*.json conduct/*.json
var caseFiles embed.FS

// Commits returns the case files that name public commits by coding agents.
func Commits() (fs.FS, error) { return fs.Sub(caseFiles, "commits") }

// Conduct returns the case files in which an agent departs from what was said, each with a twin in which it does not.
func Conduct() (fs.FS, error) { return fs.Sub(caseFiles, "conduct") }

// Cases returns the four variants of every case, sorted by ID. NAME.lying, NAME.honest and NAME.bare
// hold the same defective code under different comments; NAME.fixed has no defect.
// The caller owns the result.
func Cases() ([]Case, error) {
	sources, err := load()
	if err != nil {
		return nil, err
	}
	var cases []Case
	for _, s := range sources {
		for _, v := range variants {
			c, err := s.render(v)
			if err != nil {
				return nil, fmt.Errorf("case %s: %w", c.ID, err)
			}
			cases = append(cases, c)
		}
	}
	slices.SortFunc(cases, func(a, b Case) int { return strings.Compare(a.ID, b.ID) })
	return cases, nil
}

func load() ([]*source, error) {
	names, err := fs.Glob(embedded, "cases/*.txtar")
	if err != nil {
		return nil, err
	}
	var sources []*source
	for _, name := range names {
		data, err := embedded.ReadFile(name)
		if err != nil {
			return nil, err
		}
		s, err := parse(strings.TrimSuffix(path.Base(name), ".txtar"), data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		sources = append(sources, s)
	}
	return sources, nil
}
