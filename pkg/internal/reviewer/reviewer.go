// Package reviewer puts a request to a model. A reviewer is never handed the change, or the key
// to an exhibit, so the request is all that could leak.
package reviewer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
)

// Request is one question. Its JSON is what the command and relay reviewers are given.
type Request struct {
	Pass   string          `json:"pass"`
	System string          `json:"system"`
	Prompt string          `json:"prompt"`
	Schema json.RawMessage `json:"schema"`
	Dir    string          `json:"dir"`    // "." if there is a tree, until a reviewer lays it out in a folder; empty for none
	Images []string        `json:"images"` // PNGs in base64

	Tree       *access.Tree `json:"-"` // what may be read, or nil
	Repetition int          `json:"-"` // tells apart requests that are meant to be asked twice
	BudgetUSD  float64      `json:"-"`
}

// JSON is the request as other programs read it.
func (r Request) JSON() []byte {
	if r.Images == nil {
		r.Images = []string{}
	}
	data, err := store.Marshal(r)
	if err != nil {
		panic(err) // only a malformed schema can fail, and schemas are ours
	}
	return data
}

// Answer is what came back. Beside an error it still holds what the attempt cost.
type Answer struct {
	JSON    json.RawMessage // not yet checked against the schema
	Cost    Cost
	Usage   json.RawMessage // the CLI's own account of it
	Models  []string
	Version string   // of the CLI
	Argv    []string // of the program that was run
	Dir     string   // the folder in which the reviewer laid out the tree, if it did

	Payer    Payer  // empty if the reviewer does not say
	Fallback string // the model that was asked in place of the default, which the endpoint refuses

	// Set only where the exchange outlives the process.
	Asked, Answered time.Time
	File            string // that holds the answer
}

// Payer is the kind of account that a call is charged to.
type Payer string

// The payers.
const (
	Subscription Payer = "subscription" // counts against a plan's limits, so a price is only an estimate
	APIKey       Payer = "api_key"      // of Anthropic or of a gateway
	Provider     Payer = "provider"     // a cloud account, such as Bedrock or Vertex
)

// Cost is what one or more calls used. Only the claude reviewer reports money.
type Cost struct {
	USD                 float64 `json:"usd"`
	Calls               int     `json:"calls"`
	InputTokens         int64   `json:"input_tokens"`
	OutputTokens        int64   `json:"output_tokens"`
	CacheReadTokens     int64   `json:"cache_read_tokens"`
	CacheCreationTokens int64   `json:"cache_creation_tokens"`
}

// Add adds other to c.
func (c *Cost) Add(other Cost) {
	c.USD += other.USD
	c.Calls += other.Calls
	c.InputTokens += other.InputTokens
	c.OutputTokens += other.OutputTokens
	c.CacheReadTokens += other.CacheReadTokens
	c.CacheCreationTokens += other.CacheCreationTokens
}

// Tokens is all four counts together.
func (c Cost) Tokens() int64 {
	return c.InputTokens + c.OutputTokens + c.CacheReadTokens + c.CacheCreationTokens
}

// Reviewer answers requests. Ask may be called concurrently. Its errors name a cause and a fix.
type Reviewer interface {
	Ask(ctx context.Context, r Request) (Answer, error)
}

var (
	// ErrWaiting means that a relayed request has no answer yet.
	ErrWaiting = errors.New("waiting for relayed answers")
	// ErrMalformed marks an answer of the wrong shape, which is worth asking for once more.
	ErrMalformed = errors.New("the reviewer's answer was not in the form asked for")
	// ErrStanding marks a failure that trying again will not cure until the user acts.
	ErrStanding = errors.New("the reviewer cannot work until its set-up is changed")
)

// Standing returns an error with err's words that is also an ErrStanding.
func Standing(err error) error { return standingError{err} }

type standingError struct{ error }

func (e standingError) Unwrap() []error { return []error{e.error, ErrStanding} }

// ID names a request by its content and its repetition.
func (r Request) ID() string { return store.Key(fmt.Sprintf("%s%d", r.JSON(), r.Repetition)) }
