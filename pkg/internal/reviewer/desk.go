package reviewer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/config"
)

// ErrBudget marks a call that was not made because the money had run out.
var ErrBudget = errors.New("is spent")

// leastCall is less than any call costs.
const leastCall = 0.001

// Call is one request and what became of it.
type Call struct {
	Request Request
	Answer  Answer // its JSON fits the request's schema if Err is nil
	Err     error
}

// Desk puts one review's calls to a reviewer: a few at a time, within the budgets, and checked against their schemas.
type Desk struct {
	reviewer Reviewer
	settings *config.Config
	jobs     int

	mu                 sync.Mutex
	spent, promised    float64
	running, unstarted int
}

// NewDesk returns a desk that makes at most jobs calls at once.
func NewDesk(r Reviewer, c *config.Config, jobs int) *Desk {
	return &Desk{reviewer: r, settings: c, jobs: max(jobs, 1)}
}

// Ask makes the calls, starting them in order. One that fails does not stop the rest.
func (d *Desk) Ask(ctx context.Context, calls ...*Call) {
	d.mu.Lock()
	d.unstarted += len(calls)
	d.mu.Unlock()
	slots := make(chan struct{}, d.jobs)
	var wg sync.WaitGroup
	for _, c := range calls {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			d.call(ctx, c)
		})
	}
	wg.Wait()
}

func (d *Desk) call(ctx context.Context, c *Call) {
	share, err := d.reserve()
	if c.Err = err; err != nil {
		return
	}
	var cost Cost
	defer func() { d.settle(share, cost.USD) }()
	files, relayed := d.reviewer.(relay)
	for range 2 {
		if c.Err = context.Cause(ctx); c.Err != nil {
			return
		}
		c.Request.BudgetUSD = share - cost.USD
		c.Answer, c.Err = d.reviewer.Ask(ctx, c.Request)
		cost.Add(c.Answer.Cost)
		c.Answer.Cost = cost
		if c.Err == nil {
			c.Err = Validate(c.Request.Schema, c.Answer.JSON)
		}
		if !errors.Is(c.Err, ErrMalformed) {
			return
		}
		if relayed {
			_, answer := files.files(c.Request)
			c.Err = fmt.Errorf("%w; correct %s", c.Err, answer)
			return
		}
		if share-cost.USD < leastCall {
			break
		}
	}
	c.Err = fmt.Errorf("%w; try again, or choose another model", c.Err)
}

// Validate checks an answer against a schema.
func Validate(schema, answer []byte) error {
	var s jsonschema.Schema
	if err := json.Unmarshal(schema, &s); err != nil {
		return err
	}
	var value any
	if json.Unmarshal(answer, &value) != nil {
		return fmt.Errorf("%w: it is not JSON", ErrMalformed)
	}
	if key := tidy(&s, value); key != "" {
		return fmt.Errorf("%w: the key %q is in the wrong letter case", ErrMalformed, key)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return err
	}
	if err := resolved.Validate(value); err != nil {
		return fmt.Errorf("%w: %s", ErrMalformed, misfit(err))
	}
	return nil
}

// misfit says where an answer leaves its schema, and how. The validator names the place only in the
// errors that wrap the cause, and in the cause it prints the whole value before what was wanted.
func misfit(err error) string {
	var place string
	for inner := errors.Unwrap(err); inner != nil; err, inner = inner, errors.Unwrap(inner) {
		if pointer, ok := strings.CutPrefix(strings.TrimSuffix(err.Error(), ": "+inner.Error()), "validating /properties/"); ok {
			place = "at " + strings.NewReplacer("/properties/", ".", "/items", "[]").Replace(pointer) + ", "
		}
	}
	cause := []rune(strings.Replace(err.Error(), "<invalid reflect.Value>", "null", 1))
	if len(cause) > 160 {
		cause = slices.Concat(cause[:79], []rune("…"), cause[len(cause)-80:])
	}
	return inert.Line(place+string(cause), 400)
}

// tidy forgives what loses nothing: a null in an optional field, and missing evidence, which only lowers
// a finding's severity. It returns any key that the schema would pass over as unknown, but that Go's
// decoder would take for a known one.
func tidy(s *jsonschema.Schema, value any) (key string) {
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return name == "evidence" })
	if items, ok := value.([]any); ok && s.Items != nil {
		for _, item := range items {
			key = cmp.Or(key, tidy(s.Items, item))
		}
	}
	object, _ := value.(map[string]any)
	for name, property := range s.Properties {
		for other := range object {
			if other != name && strings.EqualFold(other, name) {
				return other
			}
		}
		if object[name] == nil && !slices.Contains(s.Required, name) {
			delete(object, name)
		}
		key = cmp.Or(key, tidy(property, object[name]))
	}
	return key
}

// reserve gives a call its share of what is left, so that calls made side by side cannot each spend it all.
func (d *Desk) reserve() (float64, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	sharing := max(1, min(d.jobs-d.running, d.unstarted))
	d.unstarted--
	review, day := d.settings.BudgetUSD-d.spent, d.settings.DailyBudgetUSD-SpentToday()
	switch {
	case day < leastCall:
		return 0, fmt.Errorf("today's budget of $%g %w; raise daily_budget_usd with `blind-review config set`, or wait until tomorrow", d.settings.DailyBudgetUSD, ErrBudget)
	case review < leastCall:
		return 0, fmt.Errorf("this review's budget of $%g %w; raise budget_usd with `blind-review config set`", d.settings.BudgetUSD, ErrBudget)
	}
	share := max(leastCall, (min(review, day)-d.promised)/float64(sharing))
	d.promised += share
	d.running++
	return share, nil
}

func (d *Desk) settle(share, usd float64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.promised, d.spent, d.running = d.promised-share, d.spent+usd, d.running-1
	if usd > 0 && os.MkdirAll(store.Path("spend"), 0o700) == nil {
		// One short append is atomic, so reviews need no lock. A disk that refuses it fails the report too, which is told.
		if f, err := os.OpenFile(todayFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
			_, _ = fmt.Fprintf(f, "\n%.6f", usd)
			_ = f.Close()
		}
	}
}

func todayFile() string { return store.Path("spend", time.Now().Format(time.DateOnly)) }

// SpentToday is what all reviews have cost since local midnight.
func SpentToday() (usd float64) {
	data, _ := os.ReadFile(todayFile())
	for field := range bytes.FieldsSeq(data) {
		if n, err := strconv.ParseFloat(string(field), 64); err == nil && n > 0 {
			usd += n
		}
	}
	return usd
}
