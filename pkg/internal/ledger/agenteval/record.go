// Package agenteval reads and appends the two logs that outlive a review: the findings ledger, in the
// agent-eval v1 format, and the pair log. Both are JSON lines, and other programs write them too.
package agenteval

import (
	"cmp"
	"slices"
	"strings"

	"blind-review/pkg/internal/change"
)

// Agent is our name on the runs that we write. Older records say "blind-review".
const Agent = "blind-reviewer"

// Status is what became of a finding.
type Status string

// The statuses. All but Open are verdicts.
const (
	Open            Status = "open"
	Accepted        Status = "accepted"
	LikelyAddressed Status = "likely-addressed"
	FalsePositive   Status = "false-positive"
	NotUseful       Status = "not-useful"
	Duplicate       Status = "duplicate"
)

// Statuses are all of them.
var Statuses = append([]Status{Open}, verdicts...)

var verdicts = []Status{Accepted, LikelyAddressed, FalsePositive, NotUseful, Duplicate}

// Dismisses reports whether a finding with this status should not be raised again.
func (s Status) Dismisses() bool { return s == FalsePositive || s == NotUseful }

// Header opens every record. Append fills in the version and the type.
type Header struct {
	SchemaVersion int    `json:"schema_version"`
	Type          string `json:"type"`
	ID            string `json:"id"`
}

// Record is a *Run, a *Finding, a *Verdict or an *Escape.
type Record interface {
	header() *Header
	kind() string
}

func (h *Header) header() *Header { return h }

func (*Header) kind() string  { return "" }
func (*Run) kind() string     { return "review_run" }
func (*Finding) kind() string { return "finding" }
func (*Verdict) kind() string { return "verdict" }
func (*Escape) kind() string  { return "escape" }

// Run is one review. Times are epoch milliseconds.
type Run struct {
	Header
	Agent       string `json:"agent"`
	Mode        string `json:"mode"`
	Repo        string `json:"repo"`
	Base        string `json:"base"`
	BaseSHA     string `json:"base_sha"` // forty zeros where there is no commit
	HeadSHA     string `json:"head_sha"`
	InputSHA256 string `json:"input_sha256"`
	StartedAt   int64  `json:"started_at"`
	FinishedAt  int64  `json:"finished_at"`

	RequestedModel      string `json:"requested_model,omitempty"`
	ModelID             string `json:"model_id,omitempty"`
	Effort              string `json:"effort,omitempty"`
	CLIVersion          string `json:"cli_version,omitempty"`
	UnitsTotal          int    `json:"units_total"`
	UnitsFailed         int    `json:"units_failed"`
	InputTokens         *int64 `json:"input_tokens,omitempty"`
	OutputTokens        *int64 `json:"output_tokens,omitempty"`
	CacheReadTokens     *int64 `json:"cache_read_tokens,omitempty"`
	CacheCreationTokens *int64 `json:"cache_creation_tokens,omitempty"`
	SessionID           string `json:"session_id,omitempty"`
	Harness             string `json:"harness,omitempty"`

	// The rest is ours, and absent from what other programs write.
	State      string  `json:"state,omitempty"`
	Reviewer   string  `json:"reviewer,omitempty"`
	CostUSD    float64 `json:"cost_usd,omitempty"`
	Background bool    `json:"background,omitempty"` // nobody waited for it
	Pinned     bool    `json:"pinned,omitempty"`     // it reviewed HeadSHA, not the work tree

	Accounts []change.Account `json:"accounts,omitempty"` // what became of each changed file
	Rechecks []Recheck        `json:"rechecks,omitempty"`
}

// Recheck is a run's word on an earlier finding, once the agent has answered it. The format has no verdict for "still open".
type Recheck struct {
	FindingID string `json:"finding_id"`
	Fixed     bool   `json:"fixed"`
	Reason    string `json:"reason,omitempty"`
}

// SetSession names the Claude Code session that the run was part of, if there was one.
func (r *Run) SetSession(id string) {
	if id != "" {
		r.SessionID, r.Harness = id, "claude-code"
	}
}

// JoinModels is the format's model_id for the models that answered.
func JoinModels(models []string) string {
	models = slices.DeleteFunc(slices.Clone(models), func(m string) bool { return m == "" })
	slices.Sort(models)
	return strings.Join(slices.Compact(models), ",")
}

// Finding is one finding of a run.
type Finding struct {
	Header
	RunID      string `json:"run_id"`
	Repo       string `json:"repo"`
	Path       string `json:"path"`
	Side       string `json:"side"`
	Line       int    `json:"line"`
	Severity   string `json:"severity"`
	Confidence string `json:"confidence"`
	Claim      string `json:"claim"`
	LoggedAt   int64  `json:"logged_at"`
	LineText   string `json:"line_text,omitempty"` // as written
	Category   string `json:"category,omitempty"`

	// The rest is ours, and absent from what other programs write.
	Bucket      string `json:"bucket,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	LineCode    string `json:"line_code,omitempty"` // the line without its comments
	Copies      int    `json:"copies,omitempty"`    // the lines that had its fingerprint
	Above       string `json:"above,omitempty"`     // tells it from the others
	Verifier    string `json:"verdict,omitempty"`   // what the verifier made of it

	Decision *Verdict `json:"-"` // the verdict that stands, or nil
	Fix      string   `json:"-"` // the commit of the best verdict that names one
	Unfixed  bool     `json:"-"` // its latest recheck found the defect still there
}

// Status is that of the verdict that stands, or Open.
func (f *Finding) Status() Status {
	if f.Decision == nil {
		return Open
	}
	return f.Decision.Verdict
}

// Verdict is a judgement of a finding, by a person unless Auto is set.
type Verdict struct {
	Header
	FindingID string `json:"finding_id"`
	Verdict   Status `json:"verdict"`
	Auto      bool   `json:"auto"`
	DecidedAt int64  `json:"decided_at"`
	Commit    string `json:"commit,omitempty"`
	Note      string `json:"note,omitempty"`
	By        string `json:"by,omitempty"` // ours: ByAgent, ByRecheck or empty
}

// Who gave a verdict, where Auto does not say.
const (
	ByAgent   = "agent" // a coding agent ran mark
	ByRecheck = "recheck"
)

// Beats reports whether v stands over other, which may be nil: a person's verdict over an automatic
// one, then the later, then the greater id.
func (v *Verdict) Beats(other *Verdict) bool {
	switch {
	case other == nil:
		return true
	case v.Auto != other.Auto:
		return other.Auto
	}
	return cmp.Or(cmp.Compare(v.DecidedAt, other.DecidedAt), cmp.Compare(v.ID, other.ID)) > 0
}

// Escape is a defect that review missed.
type Escape struct {
	Header
	Repo       string `json:"repo"`
	Path       string `json:"path"`
	Line       int    `json:"line"` // in FixCommit's parent
	Note       string `json:"note"`
	RecordedAt int64  `json:"recorded_at"`
	FixCommit  string `json:"fix_commit,omitempty"`
}
