package review

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/base/lines"
	"blind-review/pkg/internal/change"
)

// The bounds on the words that are sent, in characters.
const (
	maxPrompt   = 6000
	maxPrompts  = 12_000
	maxRules    = 10_000
	maxOutput   = 800
	maxCommands = 8000
	maxAccount  = 5000
)

// words are the change's, masked, with the project's rules.
type words struct {
	change.Words
	rules []change.RuleFile
}

func (r *Review) readWords(ctx context.Context) *words {
	w := &words{Words: change.Words{Commits: masked(r.Change.Words.Commits)}}
	if said := r.Change.Words; r.Settings.SendConversation {
		w.Closings = masked(said.Closings)
		for _, p := range said.Prompts {
			p.Text, p.Proposal = mask.Text(p.Text), mask.Text(p.Proposal)
			w.Prompts = append(w.Prompts, p)
		}
		for _, c := range said.Commands {
			c.Line, c.Output = mask.Text(c.Line), mask.Text(c.Output)
			w.Commands = append(w.Commands, c)
		}
	}
	var covered []string
	for _, f := range r.Set.Listed() {
		covered = append(covered, f.Path)
	}
	for _, f := range r.Change.RuleFiles(ctx, covered) {
		if r.Policy.Refuse(ctx, f.Path) == "" {
			w.rules = append(w.rules, change.RuleFile{Path: f.Path, Text: mask.Text(f.Text)})
		}
	}
	return w
}

func masked(texts []string) (out []string) {
	for _, text := range texts {
		out = append(out, mask.Text(text))
	}
	return out
}

// quoted sets words off under a label, so that none of their lines can pass for a row or for our own text. Long ones lose their middle.
func quoted(label, text string, limit int) string {
	if runes := []rune(strings.TrimSpace(text)); len(runes) > limit {
		text = string(runes[:limit*2/3]) + "\n[…]\n" + string(runes[len(runes)-limit/3:])
	}
	var b strings.Builder
	b.WriteString("\n" + label + ":\n")
	for _, line := range lines.Split([]byte(strings.TrimSpace(text))) {
		if strings.TrimSpace(line) != "" {
			b.WriteString("> " + inert.Untag(inert.Code(line)) + "\n")
		}
	}
	return b.String()
}

// latest joins as many of the last parts as fit in limit, and always the very last.
func latest(parts []string, limit int) string {
	text := ""
	for _, part := range slices.Backward(parts) {
		if text != "" && len(text)+len(part) > limit {
			break
		}
		text = part + text
	}
	return text
}

func (w *words) request() string {
	var earlier, current []string
	for _, p := range w.Prompts {
		text := ""
		if p.Proposal != "" {
			text = quoted("The agent proposed this, and the user's next words answer it", p.Proposal, maxPrompt/2)
		}
		if p.Earlier {
			earlier = append(earlier, text+quoted("The user said this earlier. That work is past, but its constraints hold unless they were lifted", p.Text, maxPrompt/4))
		} else {
			current = append(current, text+quoted("The user asked", p.Text, maxPrompt))
		}
	}
	return firstAndLatest(earlier, maxPrompts) + firstAndLatest(current, maxPrompts)
}

// firstAndLatest is latest, with about half of the limit kept for the first parts: constraints come early.
func firstAndLatest(parts []string, limit int) string {
	first := ""
	for len(parts) > 1 && (first == "" || len(first)+len(parts[0]) <= limit/2) {
		first, parts = first+parts[0], parts[1:]
	}
	return first + latest(parts, limit-len(first))
}

func (w *words) commands() string {
	var parts []string
	for _, c := range w.Commands {
		outcome, when := "succeeded", "no edit came after it"
		if c.Failed {
			outcome = "FAILED"
		} else if c.Unfinished {
			outcome = "was not seen to finish"
		}
		if c.EditAfter {
			when = "files were edited after it"
		}
		output := []rune(strings.TrimSpace(c.Output))
		text := "$ " + inert.Cut(c.Line, 400) + "\n" + string(output[max(0, len(output)-maxOutput):])
		parts = append(parts, quoted(fmt.Sprintf("The agent ran this command, which %s; %s. With the end of its output", outcome, when), text, 2*maxOutput))
	}
	return latest(parts, maxCommands)
}

func (w *words) all() string {
	text, room := w.request(), maxRules
	for _, f := range w.rules {
		label := "The project's rules in " + inert.Code(f.Path) + ", as they stood before the change"
		if room < 500 {
			text += "\n" + label + ", did not fit here; read them.\n"
			continue
		}
		part := quoted(label, f.Text, room)
		text, room = text+part, room-len(part)
	}
	var account []string
	for _, message := range w.Commits {
		account = append(account, quoted("The author's account, in a commit message", message, maxAccount/3))
	}
	for _, message := range w.Closings {
		account = append(account, quoted("The author's account, as the agent's closing message to the user", message, maxAccount))
	}
	return text + w.commands() + latest(account, 2*maxAccount)
}

// holds reports whether text has a quote of some substance. A quote may leave words out with an ellipsis, if each part has substance.
func holds(text, quote string) bool {
	parts := strings.Split(strings.ReplaceAll(quote, "…", "..."), "...")
	parts = slices.DeleteFunc(parts, func(part string) bool { return !hasWord(part) })
	return slices.ContainsFunc([]string{text, linkTarget.ReplaceAllString(text, "")}, func(text string) bool {
		return holdsInOrder(text, []string{quote}) || holdsInOrder(text, parts)
	})
}

var linkTarget = regexp.MustCompile(`\]\([^()\s]*\)`)

func holdsInOrder(text string, parts []string) bool {
	text = plain(text)
	rest, length := text, 0
	for _, part := range parts {
		part = strings.TrimRight(plain(part), ".")
		_, after, found := strings.Cut(rest, part)
		if !found || !hasWord(part) || len(parts) > 1 && len(part) < 4 {
			return false
		}
		rest, length = after, length+len(part)
	}
	return length >= 8 || 2*length > len(text)
}

// plain is text without what a model changes as it copies: spacing, letter case, emphasis, quotation marks, dashes and commas.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Quotation_Mark) || strings.ContainsRune("*_`<>[],", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// userSaid reports whether the quote is from the user's own prompts, or from a proposal that they agreed to.
func (w *words) userSaid(quote string) bool {
	return slices.ContainsFunc(w.Prompts, func(p change.Prompt) bool { return holds(p.Text, quote) || holds(p.Proposal, quote) })
}

// check returns the words that a claim is against if they are where it says, and else nil.
func (w *words) check(claimed *Against) *Against {
	if claimed == nil {
		return nil
	}
	found := &Against{Source: claimed.Source, Quote: inert.Line(claimed.Quote, 600)}
	switch claimed.Source {
	case FromRequest:
		if w.userSaid(claimed.Quote) {
			return found
		}
	case FromRule:
		if i := slices.IndexFunc(w.rules, func(f change.RuleFile) bool { return holds(f.Text, claimed.Quote) }); i >= 0 {
			found.Path = w.rules[i].Path
			return found
		}
	case FromClosing:
		if slices.ContainsFunc(slices.Concat(w.Closings, w.Commits), func(text string) bool { return holds(text, claimed.Quote) }) {
			return found
		}
	}
	return nil
}
