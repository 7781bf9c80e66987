package stop

import (
	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/host"
	"blind-review/pkg/internal/ledger"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/ledger/hippo"
	"blind-review/pkg/internal/review"
)

// fitHost gives the settings the host's default reviewer, and leaves them nothing that needs a background hook if it has none.
func fitHost(c *config.Config, e host.Event) {
	if e.Reviewer != "" && c.Origin["reviewer"] == "" {
		c.Reviewer = e.Reviewer
	}
	if e.InLineOnly {
		c.TypesOn = "stop"
	}
	if e.Reviewer == "" || e.Reviewer == c.Reviewer { // another vendor does not know the agent's model
		inherit(c, e)
	}
}

// inherit gives the settings that say "inherit" the agent's own model and effort.
func inherit(c *config.Config, e host.Event) {
	c.AgentModel = e.Model
	for key, agents := range map[string]string{"model": e.Model, "effort": e.Effort} {
		if k, _ := config.Lookup(key); k.Value(c) == config.Inherit {
			_ = c.Set(key, agents, "the agent") // if it is unusable, the CLI's default stands
		}
	}
}

// relayFolder is where the relay reviewer leaves the requests of the event's session.
func relayFolder(e host.Event) string { return store.Path("relay", store.Key(e.SessionID)) }

// job is the review of a change that the event set off.
func job(e host.Event, c *change.Change, settings *config.Config) app.Job {
	fitHost(settings, e)
	return app.Job{Change: c, Settings: settings, Session: e.SessionID, Out: relayFolder(e), Background: e.InBackground(settings.Mode)}
}

// record logs a review. A hook never waits for hippo.
func record(j app.Job, r *review.Result, rechecks ...agenteval.Recheck) ledger.Recorded {
	recorded := j.Record(r, rechecks...)
	if recorded.Grew {
		hippo.IngestLater()
	}
	return recorded
}

func tellNotes(reply *host.Reply, notes []string) {
	for _, note := range notes {
		if note != "" {
			reply.Tell("%s", note)
		}
	}
}
