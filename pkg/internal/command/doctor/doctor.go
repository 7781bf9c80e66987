// Package doctor examines the set-up, and names each fault with its fix. It calls no model.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/codex"
)

// Level is how much a result matters.
type Level string

// The levels. A fault stops reviews; a warning limits them.
const (
	OK      Level = "ok"
	Warning Level = "warn"
	Fault   Level = "FAULT"
)

// Result is one line of the examination.
type Result struct {
	Level         Level
	Subject, Text string
}

type exam struct {
	ctx     context.Context
	root    string
	results []Result
}

func (e *exam) note(level Level, subject, format string, args ...any) {
	e.results = append(e.results, Result{level, subject, fmt.Sprintf(format, args...)})
}

// Examine checks everything that a review of the folder root depends on.
func Examine(ctx context.Context, root string) []Result {
	e := &exam{ctx: ctx, root: root}
	s := e.settings()
	e.git()
	e.data(s)
	e.executables()
	e.plugin()
	switch _, err := app.Reviewer(s, "."); {
	case err != nil:
		e.note(Fault, "reviewer", "%v", err)
	case s.Reviewer == "claude":
		e.claude(s)
	case s.Reviewer == "codex":
		if version, err := codex.Version(ctx); err != nil {
			e.note(Fault, "reviewer", "%v", err)
		} else {
			e.note(OK, "reviewer", "codex %s (login not tried; it reports no price, so the budgets do not limit it)", version)
		}
	case s.Reviewer == "openai":
		e.openai(s)
	case s.Reviewer == "command":
		e.program(s.Command[0], "correct it with `blind-review config set command PROGRAM`")
	default:
		e.note(OK, "reviewer", "%s", s.Reviewer)
	}
	if last, _, err := ledger.Last(root); err == nil && (last.State == review.Failed || last.State == review.Partial) {
		e.note(Warning, "last review", "%s: %s", last.State, last.Reason)
	}
	return e.results
}

func (e *exam) settings() *config.Config {
	s, err := app.Settings(e.root)
	switch {
	case err != nil:
		for line := range strings.Lines(err.Error()) {
			e.note(Fault, "settings", "%s", line)
		}
	case s.Mode == config.Off:
		e.note(Warning, "settings", "mode is off (from %s), so turns are not reviewed; set it to block there", s.Origin["mode"])
	default:
		e.note(OK, "settings", "mode %s, model %s, blocks on %s and above", s.Mode, s.Model, s.BlockOn)
	}
	for _, warning := range s.Warnings {
		e.note(Warning, "settings", "%s", warning)
	}
	if _, err := claudecode.ReadDenials(e.ctx, &change.Change{Root: e.root}); err != nil {
		e.note(Fault, "deny rules", "%v", err)
	}
	return s
}

func (e *exam) git() {
	repo := git.Repo{Dir: e.root}
	version, err := repo.Run(e.ctx, "--version")
	if err == nil && git.IsTop(e.root) {
		_, err = repo.Status(e.ctx)
	}
	switch {
	case err != nil:
		e.note(Fault, "git", "%v", err)
	case !git.IsTop(e.root):
		e.note(OK, "git", "%s; this folder is not a repository, so turns are compared with copies of its files", strings.TrimSpace(version))
	default:
		e.note(OK, "git", "%s", version)
	}
}

func (e *exam) data(s *config.Config) {
	probe := store.Path("tmp", fmt.Sprintf("doctor-%d", os.Getpid()))
	if err := store.Write(probe, []byte("probe")); err != nil {
		e.note(Fault, "data folder", "%v; make %s writable, or point XDG_DATA_HOME elsewhere", err, store.Path())
		return
	}
	_ = os.Remove(probe)
	e.note(OK, "data folder", "%s", store.Path())
	if spent := reviewer.SpentToday(); spent >= s.DailyBudgetUSD || s.BudgetUSD == 0 {
		e.note(Warning, "budget", "$%.2f spent of $%g today, $%g a review, so reviews are skipped; raise daily_budget_usd or budget_usd", spent, s.DailyBudgetUSD, s.BudgetUSD)
	} else {
		e.note(OK, "budget", "$%.2f spent of $%g today", spent, s.DailyBudgetUSD)
	}
}

func (e *exam) executables() {
	self, _ := os.Executable()
	dir := cmp.Or(os.Getenv("BLIND_REVIEW_BIN_DIR"), filepath.Dir(change.Real(self)))
	var missing []string
	for _, name := range []string{"blind-review", "blind-review-baseline", "blind-review-track", "blind-review-stop", "blind-review-end"} {
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		e.note(Fault, "executables", "%s lacks %s; run scripts/install, or correct BLIND_REVIEW_BIN_DIR", dir, strings.Join(missing, ", "))
	} else {
		e.note(OK, "executables", "%s", dir)
	}
}

func (e *exam) program(name, fix string) {
	if path, err := exec.LookPath(name); err != nil {
		e.note(Fault, "reviewer", "%s is not on PATH or not executable; %s", name, fix)
	} else {
		e.note(OK, "reviewer", "%s", path)
	}
}
