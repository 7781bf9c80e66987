package command

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/host/caller"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/turn"
)

var marks = []agenteval.Status{agenteval.Accepted, agenteval.FalsePositive, agenteval.NotUseful, agenteval.Duplicate}

type markOptions struct {
	note, rev string
	project   bool
}

func (a *App) markCommand() *cobra.Command {
	var o markOptions
	c := &cobra.Command{
		Use:   "mark ID STATUS",
		Short: "Judge a finding, or dismiss it",
		Long: "Records your verdict on a finding. ID is its id, or any start of it that no other has.\n" +
			"STATUS is one of " + statusNames(marks) + ".\n" +
			"false-positive and not-useful dismiss it: it no longer blocks in that repo, unless it comes back worse. accepted undoes that.",
		Example: "  blind-review mark 3fa1c2d4 false-positive --note 'the caller holds the lock'\n  blind-review mark 3fa1 accepted --commit HEAD",
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("mark needs a finding's id and one of %s; put a reason in quotes after --note", statusNames(marks))
			}
			return a.mark(c.Context(), args[0], args[1], o)
		},
	}
	c.Flags().StringVar(&o.note, "note", "", "why")
	c.Flags().BoolVar(&o.project, "project", false, "also dismiss it for the team and CI, in a file to commit; with accepted, remove that file")
	c.Flags().StringVar(&o.rev, "commit", "", "the `REV` that fixed it, in the finding's repo")
	return c
}

func (a *App) mark(ctx context.Context, id, typed string, o markOptions) error {
	status := parseStatus(typed)
	if !slices.Contains(marks, status) {
		return fmt.Errorf("the status cannot be %q; use one of %s", typed, statusNames(marks))
	}
	if o.project && status == agenteval.Duplicate {
		return errors.New("duplicate dismisses nothing, so it cannot go with --project; use false-positive or not-useful")
	}
	l, err := a.readLedger()
	if err != nil {
		return err
	}
	f, err := l.Find(strings.TrimSpace(id))
	if err != nil {
		return err
	}
	verdict := f.Decide(status)
	verdict.Note = mask.Text(o.note)
	session := caller.SessionID()
	if session != "" && !a.chat { // only the user can type the slash command
		verdict.By = agenteval.ByAgent
	}
	if verdict.Commit, err = fullCommit(ctx, f.Repo, o.rev); err != nil {
		return err
	}
	if verdict.By == agenteval.ByAgent { // first, so that no such verdict holds untold
		if err := turn.Open(session).Hold(markedByAgent(f, status)); err != nil {
			return fmt.Errorf("cannot tell the user of this verdict (%w); have them type /blind-review mark", err)
		}
	}
	shared := ""
	if o.project {
		if shared, err = share(ctx, f, verdict); err != nil {
			return err
		}
	}
	if _, err := agenteval.Append(verdict); err != nil {
		return err
	}
	effect := ""
	if status.Dismisses() {
		effect = " Findings on that code no longer block in this repo; marking it accepted undoes that."
		if f.Fingerprint+f.LineCode+f.LineText == "" {
			effect = " The ledger lacks its line, so it stays quiet only while it is worded the same."
		}
	}
	return a.wrote(ctx, "Marked %s (%s:%d) %s.%s%s", f.ID, f.Path, f.Line, status, effect, shared)
}

// share writes a verdict into the finding's repo, and says what is left for the user to do.
// Of the repo's work trees, that is the one that the user is in, or else the one that was reviewed.
func share(ctx context.Context, f *agenteval.Finding, v *agenteval.Verdict) (string, error) {
	here := ledger.Filter{Root: change.RootOf(".")}
	root := here.Root
	if !here.Passes(f.Repo, time.Now()) {
		root = change.Real(f.Repo)
	}
	if !filepath.IsAbs(f.Repo) || !git.IsTop(root) {
		return "", fmt.Errorf("the finding is from %q, which is not a git checkout here; review the change again in yours, and mark the new finding", f.Repo)
	}
	wrote, removed, err := ledger.Share(ctx, root, f, v)
	switch {
	case err != nil:
		return "", err
	case wrote == "" && len(removed) == 0:
		return " The project had not dismissed it.", nil
	case wrote == "":
		return fmt.Sprintf(" Removed %s in %s; commit that for the team and CI.", strings.Join(removed, ", "), root), nil
	case (git.Repo{Dir: root}).Line(ctx, "check-ignore", "--", wrote) != "":
		return fmt.Sprintf(" Wrote %s, which git ignores; commit it with `git add -f` for the team and CI.", filepath.Join(root, wrote)), nil
	}
	return fmt.Sprintf(" Commit %s for the team and CI; it counts for changes made after it.", filepath.Join(root, wrote)), nil
}

// markedByAgent is the user's line about a verdict that their agent gave.
func markedByAgent(f *agenteval.Finding, status agenteval.Status) string {
	var reply host.Reply
	reply.Tell("the agent marked %s:%d %s as %s.", f.Path, f.Line, inert.Quote(f.Claim, 160), status)
	if status.Dismisses() {
		reply.Tell("it no longer blocks; `/blind-review mark %.8s accepted` undoes that.", f.ID)
	}
	return reply.Line()
}

// fullCommit expands --commit, which may be empty.
func fullCommit(ctx context.Context, repo, rev string) (string, error) {
	if rev == "" {
		return "", nil
	}
	if id := (git.Repo{Dir: repo}).Commit(ctx, rev); id != "" && repo != "" {
		return id, nil
	}
	return "", fmt.Errorf("--commit %q is not a commit in %s; check its spelling, or fetch it", rev, repo)
}
