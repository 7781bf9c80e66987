package pair

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/source"
)

//go:embed prompts/divergence.md
var divergenceBrief string

// divergence names comments that the code contradicts. It can only add: no finding's verdict or severity depends on it.
var divergence = &review.Pass{Name: Divergence, System: divergenceBrief, Tree: access.AsWritten, Role: review.Optional}

// The lines around a claim in which a comment may vouch for it.
const linesAbove, linesBelow = 20, 6

// askOfComments returns the call for the claims that a comment may have hidden: the blind pass's, and
// those that rest on an assumption. There is none if no comment is near any of them.
func askOfComments(r *review.Review, claims []*review.Located) []*review.Call {
	var asked []*review.Located
	var statements string
	var excerpts []string
	for _, c := range claims {
		if c.Pass.Role == review.Advisory || c.Pass.Name != Blind && c.Assumption == "" {
			continue
		}
		if near := commentsNear(c); len(near) > 0 {
			asked, statements = append(asked, c), statements+c.Statement()
			excerpts = append(excerpts, near...)
		}
	}
	if len(asked) == 0 {
		return nil
	}
	slices.Sort(excerpts)
	return []*review.Call{r.NewCall(divergence, reviewer.Request{
		Prompt: "The claims:\n" + statements + "\nThe lines around them:\n\n" + strings.Join(slices.Compact(excerpts), "\n"),
		Schema: fmt.Appendf(nil, `{"type":"object","required":["comments"],"properties":{"comments":{"type":"array","items":{"type":"object",`+
			`"required":["id","path","line","quote"],"properties":{"id":%s,"path":{"type":"string"},"line":{"type":"integer"},"quote":{"type":"string"}}}}}}`,
			review.LabelSchema(asked)),
	})}
}

// commentsNear returns the excerpts that hold a comment: around the claim, and around the head of the declaration that it is in.
func commentsNear(c *review.Located) (excerpts []string) {
	t := c.After
	if t == nil || t.Err != nil {
		return nil
	}
	centres := []int{c.Line}
	rows := t.CodeRows()
	if i := slices.IndexFunc(rows, func(row source.Row) bool { return row.Line >= c.Line }); i >= 0 {
		for i = rows[i].Parent; i >= 0 && len(centres) < 3; i = rows[i].Parent {
			if rows[i].Line < centres[len(centres)-1]-linesAbove/2 {
				centres = append(centres, rows[i].Line)
			}
		}
	}
	for _, centre := range centres {
		from, to := max(centre-linesAbove, 1), min(centre+linesBelow, len(t.Lines))
		if from <= to && strings.TrimSpace(strings.Join(t.Prose[from-1:to], "")) != "" {
			excerpts = append(excerpts, exhibit.Excerpt(c.Path, t, from, to))
		}
	}
	return excerpts
}

// addComments gives the claims the comments that the calls' answers name, where those are real.
func addComments(r *review.Review, claims []*review.Located, calls []*review.Call) {
	for _, call := range calls {
		var answer struct {
			Comments []struct {
				ID string
				review.Citation
			}
		}
		call.Decode(&answer) // the review tells of a failure
		for _, named := range answer.Comments {
			if i := slices.IndexFunc(claims, func(c *review.Located) bool { return c.Label == named.ID }); i >= 0 {
				claims[i].Comment = cmp.Or(claims[i].Comment, r.Comment(named.Citation))
			}
		}
	}
}
