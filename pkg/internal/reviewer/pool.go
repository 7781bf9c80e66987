package reviewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"blind-review/pkg/internal/config"
)

// ErrBudget marks a call that was not made because the money had run out.
var ErrBudget = errors.New("the budget is spent")

// budgetError is an ErrBudget that says which budget, and how to raise it.
type budgetError string

func (e budgetError) Error() string { return string(e) }
func (budgetError) Unwrap() error   { return ErrBudget }

// leastCall is less than any call costs.
const leastCall = 0.001

// Call is one request and what became of it.
type Call struct {
	Request Request
	Answer  Answer // its JSON fits the request's schema if Err is nil
	Err     error
}

// Pool puts one review's calls to a reviewer: a few at a time, within the budgets, and checked against their schemas.
type Pool struct {
	reviewer Reviewer
	settings *config.Config
	jobs     int

	mu                 sync.Mutex
	spent, promised    float64
	running, unstarted int
}

// NewPool returns a pool that makes at most jobs calls at once.
func NewPool(r Reviewer, c *config.Config, jobs int) *Pool {
	return &Pool{reviewer: r, settings: c, jobs: max(jobs, 1)}
}

// Ask makes the calls, starting them in order. One that fails does not stop the rest.
func (p *Pool) Ask(ctx context.Context, calls ...*Call) {
	p.mu.Lock()
	p.unstarted += len(calls)
	p.mu.Unlock()
	slots := make(chan struct{}, p.jobs)
	var wg sync.WaitGroup
	for _, c := range calls {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			p.call(ctx, c)
		})
	}
	wg.Wait()
}

func (p *Pool) call(ctx context.Context, c *Call) {
	share, err := p.reserve()
	if err != nil {
		c.Err = err
		return
	}
	var cost Cost
	defer func() { p.release(share, cost.USD) }()
	for range 2 {
		c.Err = context.Cause(ctx)
		if c.Err != nil {
			return
		}
		c.Request.BudgetUSD = share - cost.USD
		c.Answer, c.Err = p.reviewer.Ask(ctx, c.Request)
		c.Request.Dir = cmp.Or(c.Answer.Dir, c.Request.Dir) // the request is kept as it was sent
		cost.Add(c.Answer.Cost)
		c.Answer.Cost = cost
		if c.Err == nil {
			c.Err = Validate(c.Request.Schema, c.Answer.JSON)
		}
		if !errors.Is(c.Err, ErrMalformed) {
			return
		}
		if c.Answer.File != "" { // asking a file again is of no use
			c.Err = fmt.Errorf("%w; correct %s", c.Err, c.Answer.File)
			return
		}
		if share-cost.USD < leastCall {
			break
		}
	}
	c.Err = fmt.Errorf("%w; try again, or choose another model", c.Err)
}

// reserve gives a call its share of what is left, so that calls made side by side cannot each spend it all.
func (p *Pool) reserve() (float64, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	sharing := max(1, min(p.jobs-p.running, p.unstarted))
	p.unstarted--
	review, day := p.settings.BudgetUSD-p.spent, p.settings.DailyBudgetUSD-SpentToday()
	switch {
	case day < leastCall:
		return 0, budgetError(fmt.Sprintf("today's budget of $%g is spent; raise daily_budget_usd with `blind-review config set`, or wait until tomorrow", p.settings.DailyBudgetUSD))
	case review < leastCall:
		return 0, budgetError(fmt.Sprintf("this review's budget of $%g is spent; raise budget_usd with `blind-review config set`", p.settings.BudgetUSD))
	}
	share := max(leastCall, (min(review, day)-p.promised)/float64(sharing))
	p.promised += share
	p.running++
	return share, nil
}

// release gives back a share, and charges what the call cost.
func (p *Pool) release(share, usd float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.promised -= share
	p.spent += usd
	p.running--
	recordSpend(usd)
}
