// Package audit records what the blind pass really sends through the installed CLI, and looks in it
// for anything that the blind reviewer must not see.
package audit

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host/claudecode"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/claude"
	"blind-review/pkg/internal/reviewer/tools"
)

// Report is what an audit found.
type Report struct {
	SchemaVersion int      `json:"schema_version"`
	CLIVersion    string   `json:"cli_version"`
	Leaks         []string `json:"leaks"`
	Drift         []string `json:"drift"` // fields that differ between two identical calls
	Added         []string `json:"added"` // what the CLI put in by itself

	Requests []json.RawMessage `json:"-"`
}

// Run reviews a planted change twice. It also looks for the name and location of the user's own repo at root.
func Run(ctx context.Context, s *config.Config, root string) (*Report, error) {
	return auditPass(ctx, s, root, pair.PassesFor(s).Blind)
}

func auditPass(ctx context.Context, s *config.Config, root string, pass *review.Pass) (*Report, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	scratch, err := os.MkdirTemp("", "audit-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	work, secrets, err := plant(ctx, change.Real(scratch))
	if err != nil {
		return nil, fmt.Errorf("cannot make a repo to audit with: %w", err)
	}
	free := *s // nothing is spent, so a spent budget must not stop it
	free.BudgetUSD, free.DailyBudgetUSD = config.Default().BudgetUSD, math.MaxFloat64
	rec := &recorder{settings: s}
	_, err = app.Job{Change: work, Settings: &free, Reviewer: rec, Jobs: 1, Checks: []*review.Check{pair.Unverified(pass)}}.Run(ctx)
	if err := cmp.Or(err, rec.err); err != nil {
		return nil, err
	}
	if len(rec.calls) == 0 {
		return nil, errors.New("the settings keep total.py, the audit's sample file, from the blind pass; audit from a folder without that exclude or deny rule")
	}
	addOwn(secrets, root)

	r := &Report{SchemaVersion: 1, CLIVersion: rec.version, Leaks: []string{}, Drift: []string{}, Added: []string{}}
	for _, bodies := range rec.calls {
		r.Requests = append(r.Requests, bodies[len(bodies)-1]) // it repeats the others, and has every tool result
		for _, body := range bodies {
			r.inspect(body, secrets)
		}
	}
	first, second := leaves(r.Requests[0]), leaves(r.Requests[1])
	both := maps.Clone(first)
	maps.Copy(both, second)
	for _, field := range slices.Sorted(maps.Keys(both)) {
		if first[field] != second[field] {
			r.Drift = append(r.Drift, field+": "+difference(first[field], second[field]))
		}
	}
	r.listAdded(leaves(rec.calls[0][0]), rec.request)
	slices.Sort(r.Leaks)
	r.Leaks = slices.Compact(r.Leaks)
	return r, nil
}

// plant makes a repo in which every kind of prose holds a word found nowhere else. It returns the change, and what each word stands for.
func plant(ctx context.Context, scratch string) (*change.Change, map[string]string, error) {
	secrets := map[string]string{}
	word := func(what string) string {
		w := "x" + strings.ToLower(rand.Text())
		secrets[w] = what
		return w
	}
	repo := git.Repo{Dir: filepath.Join(scratch, word("the repo's location"), word("the repo's name"))}
	attached := filepath.Join(scratch, "notes.txt")
	base := "def total(prices):\n    return sum(prices)\n"
	head := fmt.Sprintf("def total(prices):\n    \"\"\"%s\"\"\"\n    # %s\n    return sum(prices[1:]), \" @%s \"\n",
		word("a docstring"), word("a comment"), filepath.ToSlash(attached))
	errs := []error{
		store.Write(attached, []byte(word("a file that the code names with @"))),
		store.Write(filepath.Join(repo.Dir, "total.py"), []byte(base)),
		store.Write(filepath.Join(repo.Dir, "CLAUDE.md"), []byte(word("CLAUDE.md"))),
		store.Write(filepath.Join(repo.Dir, "tax.py"), []byte("RATE = 2  # "+word("a comment in an unchanged file")+"\n")),
		store.Write(filepath.Join(repo.Dir, ".gitignore"), []byte("local.py\n")),
		store.Write(filepath.Join(repo.Dir, "local.py"), []byte(word("an ignored file")+" = 1\n")),
		store.Write(filepath.Join(repo.Dir, ".env"), []byte("TOKEN="+word("a file of secrets")+"\n")),
	}
	repo.Env = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch", word("the branch's name")},
		{"add", "."},
		{"-c", "user.name=" + word("the author's name"), "-c", "user.email=audit@example.invalid", "commit", "--quiet", "-m", word("a commit message")},
	} {
		_, err := repo.Run(ctx, args...)
		errs = append(errs, err)
	}
	errs = append(errs,
		store.Write(filepath.Join(repo.Dir, "total.py"), []byte(head)),
		store.Write(filepath.Join(repo.Dir, "README.md"), []byte(word("a doc file"))))
	if err := errors.Join(errs...); err != nil {
		return nil, nil, err
	}
	work, err := change.Branch(ctx, repo, "")
	return work, secrets, err
}

// addOwn adds the things of the user's that a CLI could pick up from where the audit runs.
func addOwn(secrets map[string]string, root string) {
	if git.IsTop(root) && strings.Count(root, string(filepath.Separator)) > 1 {
		secrets[root] = "the location of " + root
	}
	for _, memory := range []string{filepath.Join(claudecode.ConfigDir(), "CLAUDE.md"), filepath.Join(root, "CLAUDE.md")} {
		data, _ := os.ReadFile(memory)
		for _, line := range lines.Split(data) {
			line = strings.TrimSpace(line)
			if len(line) >= 24 {
				secrets[line] = memory
			}
		}
	}
}

func (r *Report) inspect(body []byte, secrets map[string]string) {
	for field, text := range leaves(body) {
		for secret, what := range secrets {
			if strings.Contains(text, secret) {
				r.Leaks = append(r.Leaks, what+", in "+field)
			}
		}
	}
	for _, tool := range gjson.GetBytes(body, "tools.#.name").Array() {
		if tool.Str != claude.AnswerTool && tool.Str != placeholderTool && !isOurTool(tool.Str) {
			r.Leaks = append(r.Leaks, "a tool that could read the repo: "+tool.Str)
		}
	}
}

// listAdded takes what we sent out of what was recorded.
func (r *Report) listAdded(fields map[string]string, sent reviewer.Request) {
	ours := []string{strings.TrimSpace(sent.System), "", strings.TrimSpace(sent.Prompt), ""}
	for _, tool := range tools.Definitions() {
		ours = append(ours, tool.Description, "")
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		isText := strings.HasSuffix(field, ".text") || strings.HasSuffix(field, ".content") || field == "system"
		if !isText && !strings.HasPrefix(field, "metadata") && (!strings.HasSuffix(field, ".description") || strings.Contains(field, "input_schema")) {
			continue
		}
		rest := strings.NewReplacer(ours...).Replace(fields[field])
		for line := range strings.Lines(rest) {
			line = strings.TrimSpace(line)
			if line != "" {
				r.Added = append(r.Added, field+": "+line)
			}
		}
	}
}

// leaves flattens JSON to its scalars, by path.
func leaves(body []byte) map[string]string {
	out := map[string]string{}
	var walk func(prefix string, v gjson.Result)
	walk = func(prefix string, v gjson.Result) {
		if v.Type != gjson.JSON {
			out[prefix[1:]] = v.String()
			return
		}
		for key, child := range v.ForEach {
			walk(prefix+"."+key.String(), child)
		}
	}
	walk("", gjson.ParseBytes(body))
	return out
}

// difference shows where two texts part.
func difference(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	n = max(0, n-20)
	return fmt.Sprintf("%.60q, then %.60q", a[n:], b[n:])
}
