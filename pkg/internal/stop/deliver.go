package stop

import (
	"slices"

	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/report"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/turn"
)

// deliver blocks with the findings and suggestions that the agent has not had. A Stop that may not block leaves the findings for the next.
func (t *turnEnd) deliver() {
	if !t.mayBlock {
		t.tellUndelivered()
		return
	}
	due, late := t.due()
	var ids []string
	if len(due) > 0 {
		word := report.Reason
		if late {
			word = report.LateReason
		}
		reason, shown := word(due)
		t.reply.Block = report.WithOptional(reason, t.minor)
		for _, f := range due[:shown] {
			ids = append(ids, f.ID)
		}
	}
	for _, result := range t.results {
		suggest(&t.reply, t.session, result)
	}
	if !recordBlock(&t.reply, t.session, ids, t.background()) {
		t.tellUndelivered()
		return
	}
	for i, r := range t.reported {
		t.reported[i].Undelivered = r.Undelivered && !slices.Contains(ids, r.ID)
	}
}

// recordBlock withdraws a block that cannot be recorded: the Stop that answers it would be taken for a new turn, and could block again.
func recordBlock(reply *host.Reply, session *turn.Session, findings []string, wake bool) (blocks bool) {
	if reply.Block == "" {
		return false
	}
	session.NoteBlock(reply.Block)
	if err := session.SetBlock(findings, wake); err != nil {
		reply.Block = ""
		reply.Tell("the agent was not given the findings: %v. Run `/blind-review doctor`.", err)
	}
	return reply.Block != ""
}

// due returns the undelivered findings, most severe first, and whether any is from an earlier Stop.
// It forgets those that have since gone or been dismissed.
func (t *turnEnd) due() (due []review.Finding, late bool) {
	var still []turn.Reported
	for _, r := range t.reported {
		if r.Undelivered && !slices.Contains(t.found, r.ID) {
			r.Line = lineNow(r)
			if r.Line == 0 || t.dismissed()[r.ID] {
				continue
			}
			late = true
		}
		still = append(still, r)
		if r.Undelivered {
			f := findingOf(r)
			f.Path = t.path(r.Root, f.Path)
			due = append(due, f)
		}
	}
	t.reported = still
	slices.SortStableFunc(due, func(a, b review.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	return due, late
}

// tellUndelivered tells the user of what this Stop found, and could not block with.
func (t *turnEnd) tellUndelivered() {
	var found []string
	for _, r := range t.reported {
		if r.Undelivered && slices.Contains(t.found, r.ID) {
			found = append(found, t.claim(r.Root, findingOf(r)))
		}
	}
	when := "at the end of its next turn"
	if t.event.Planning {
		when = "once it has left plan mode"
	}
	t.tellList(found, report.Count(len(found), "new finding")+", which the agent is given "+when+": %s.")
}
