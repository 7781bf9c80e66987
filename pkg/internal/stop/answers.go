package stop

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/turn"
)

// keptAnswers is a reviewer that keeps its answers while work is pending, so that a second try pays only for the calls that failed.
type keptAnswers struct {
	reviewer.Reviewer
	dir string
}

func keepingAnswers(session *turn.Session, j app.Job) (reviewer.Reviewer, error) {
	r, err := app.Reviewer(j.Settings, j.Out)
	who := fmt.Sprintf("%q", []string{j.Change.Root, j.Settings.Reviewer, j.Settings.Model, j.Settings.Effort})
	return keptAnswers{r, session.Path("answers", store.Key(who))}, err
}

func dropAnswers(session *turn.Session) { _ = os.RemoveAll(session.Path("answers")) }

func (k keptAnswers) Ask(ctx context.Context, r reviewer.Request) (reviewer.Answer, error) {
	path := filepath.Join(k.dir, r.ID())
	if kept, err := os.ReadFile(path); err == nil && reviewer.Validate(r.Schema, kept) == nil {
		return reviewer.Answer{JSON: kept}, nil
	}
	answer, err := k.Reviewer.Ask(ctx, r)
	if err == nil && answer.File == "" { // a relayed answer is kept already
		_ = store.Write(path, answer.JSON) // at worst it is asked for again
	}
	return answer, err
}
