package bench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"unicode/utf8"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/reviewer"
)

// cache puts each request to the reviewer once for each repetition, whichever arms and cases need it.
type cache struct {
	reviewer reviewer.Reviewer
	dir      string // where answers are kept for a later run; empty under the relay, whose own files do that
	relay    string // the relay's folder

	mu        sync.Mutex
	exchanges map[string]*exchange
}

// exchange is one request and the last answer to it.
type exchange struct {
	Answer reviewer.Answer // its cost includes that of the attempts that failed

	mu       sync.Mutex
	id       string // as the relay names it
	pass     string
	second   bool // it is the rival's second context call
	sent     int  // characters
	answered bool
	resumed  bool // an earlier run paid for it
	err      error
}

// client is the cache as one arm of one trial uses it.
type client struct {
	*cache
	reviewing *Case // nil for the grader, which reads no tree

	mu   sync.Mutex
	used []*exchange
}

func (s *client) Ask(ctx context.Context, r reviewer.Request) (reviewer.Answer, error) {
	second := r.Pass == secondOpinion
	if second { // no first call has a negative repetition, so the two opinions stay independent
		r.Pass, r.Repetition = pair.Context, -1-r.Repetition
	}
	tree, err := s.treeSum(r)
	if err != nil {
		return reviewer.Answer{}, err
	}
	input := store.Sum(r.JSON())
	if tree != "" {
		input = store.Sum(input + tree)
	}
	key := store.Key(fmt.Sprintf("%s %d", input, r.Repetition))

	s.cache.mu.Lock()
	e := s.exchanges[key]
	if e == nil {
		e = &exchange{id: r.ID(), pass: r.Pass, second: second, sent: utf8.RuneCountInString(r.System + r.Prompt + string(r.Schema))}
		s.exchanges[key] = e
	}
	s.cache.mu.Unlock()
	s.mu.Lock()
	s.used = append(s.used, e)
	s.mu.Unlock()

	e.mu.Lock()
	defer e.mu.Unlock()
	var paid reviewer.Cost // the pool charges what it is told to the day's budget
	if !e.answered && !s.recall(e, key, r) {
		paid = s.ask(ctx, e, key, r)
	}
	answer := e.Answer
	answer.Cost = paid
	return answer, e.err
}

// treeSum stands for all that the request lets its reviewer read, and is empty if that is nothing. A case's own
// files are summed as the pass reads them, so that variants can share a pass that cannot tell them apart.
func (s *client) treeSum(r reviewer.Request) (string, error) {
	if r.Tree == nil {
		return "", nil
	}
	if s.reviewing.Repo != "" { // a repository is too much to read for each request
		return store.Key(canonical.encode(generic([]any{s.reviewing.HeadCommit, s.reviewing.Excuse}))), nil
	}
	names, err := r.Tree.Files()
	sums := map[string]string{}
	for _, name := range names {
		if data := r.Tree.Read(name); data != nil {
			sums[name] = store.Sum(data)
		}
	}
	return store.Key(canonical.encode(generic(sums))), err
}

// only is the client as if it had been used for one pass alone.
func (s *client) only(pass string) *client {
	used := slices.DeleteFunc(slices.Clone(s.used), func(e *exchange) bool { return e.pass != pass })
	return &client{cache: s.cache, used: used}
}

// recall takes the answer that an earlier run kept.
func (s *client) recall(e *exchange, key string, r reviewer.Request) bool {
	var kept exchange
	if s.dir == "" || store.ReadJSON(filepath.Join(s.dir, key+".json"), &kept) != nil || reviewer.Validate(r.Schema, kept.Answer.JSON) != nil {
		return false
	}
	e.Answer, e.answered, e.resumed, e.err = kept.Answer, true, true, nil
	return true
}

func (s *client) ask(ctx context.Context, e *exchange, key string, r reviewer.Request) (paid reviewer.Cost) {
	before := e.Answer.Cost
	e.Answer, e.err = s.reviewer.Ask(ctx, r)
	r.Dir = cmp.Or(e.Answer.Dir, r.Dir)
	paid, e.id = e.Answer.Cost, r.ID()
	if e.err == nil {
		e.err = reviewer.Validate(r.Schema, e.Answer.JSON)
	}
	e.answered = e.err == nil
	if s.relay != "" {
		if errors.Is(e.err, reviewer.ErrMalformed) { // unwrapped, as asking a file again is of no use
			e.err = errors.New(e.err.Error() + "; correct " + filepath.Join(s.relay, "answers", e.id+".json"))
		}
		return paid
	}
	e.Answer.Cost.Add(before)
	e.Answer.Argv = nil
	if e.answered {
		// An answer that cannot be kept still counts. It would only be paid for again on a resume.
		_ = store.WriteJSON(filepath.Join(s.dir, key+".json"), e)
	}
	return paid
}

// Spend is what a set of calls came to.
type Spend struct {
	reviewer.Cost
	Sent     int `json:"characters_sent"` // system prompt, prompt and schema; not what a reviewer reads with its tools
	Received int `json:"characters_received"`
}

// spend adds up the exchanges, each once.
func spend(exchanges []*exchange) (s Spend) {
	seen := map[*exchange]bool{}
	for _, e := range exchanges {
		if seen[e] {
			continue
		}
		seen[e] = true
		var compact bytes.Buffer
		_ = json.Compact(&compact, e.Answer.JSON)
		s.Add(e.Answer.Cost)
		s.Sent += e.sent * e.Answer.Cost.Calls
		s.Received += utf8.RuneCount(compact.Bytes())
	}
	return s
}
