package review

import (
	"slices"

	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/exhibit"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/source"
)

// State is how far a review got.
type State string

// The states of a review. A pass is Ran where a review is Reviewed.
const (
	Reviewed State = "reviewed"
	Ran      State = "ran"
	Partial  State = "partial"
	Failed   State = "failed"
	Skipped  State = "skipped"
	Waiting  State = "waiting"
)

// Severity is high, medium or low.
type Severity string

// The severities.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)

// Rank is greater for the more severe, and zero for anything else.
func (s Severity) Rank() int { return slices.Index([]Severity{Low, Medium, High}, s) + 1 }

// Verdict is what became of a claim.
type Verdict string

// The verdicts. Unverified is ours: the verifier failed, passed the claim over, or refuted it without proof.
const (
	Confirmed  Verdict = "confirmed"
	Unverified Verdict = "unverified"
	Unsure     Verdict = "unsure"
	Refuted    Verdict = "refuted"
	Requested  Verdict = "requested" // the user asked for it
)

// Result is a whole review. Its JSON is the public report.
type Result struct {
	SchemaVersion int    `json:"schema_version"`
	RunID         string `json:"run_id"`
	State         State  `json:"state"`
	Reason        string `json:"reason,omitempty"` // for any state but reviewed: the cause, and the fix
	Experimental  bool   `json:"experimental"`

	Repo       string `json:"repo"`
	Base       string `json:"base"`
	Target     string `json:"target"`
	BaseSHA    string `json:"base_sha"` // forty zeros where there is no commit
	HeadSHA    string `json:"head_sha"`
	Reviewer   string `json:"reviewer"`
	Model      string `json:"model"`
	Effort     string `json:"effort"`
	Mechanical bool   `json:"mechanical"`
	StartedAt  int64  `json:"started_at"` // epoch milliseconds
	FinishedAt int64  `json:"finished_at"`

	Files      []string         `json:"files"` // those whose code changed
	Passes     []Outcome        `json:"passes"`
	Findings   []Finding        `json:"findings"` // most severe first
	Refuted    []Finding        `json:"refuted"`
	Advisory   []Finding        `json:"control,omitempty"` // the claims of advisory passes, which never block
	Unreviewed []exhibit.Gap    `json:"unreviewed"`
	Accounts   []change.Account `json:"accounts"` // one for each changed file
	Cost       reviewer.Cost    `json:"cost"`
	Payer      reviewer.Payer   `json:"payer,omitempty"`
	Refused    string           `json:"refused_model,omitempty"` // the default model, if Model stood in for it
	Warnings   []string         `json:"warnings,omitempty"`

	InputSHA256 string       `json:"input_sha256"` // of the first passes' requests
	Calls       []*Call      `json:"-"`
	Set         *exhibit.Set `json:"-"`
	Unfinished  bool         `json:"-"` // a pass could not look at work that another try might reach
}

// Outcome is how one pass went.
type Outcome struct {
	Name     string        `json:"name"`
	State    State         `json:"state"`
	Reason   string        `json:"reason,omitempty"`
	Optional bool          `json:"optional,omitempty"`
	Claims   int           `json:"claims"`
	Dropped  int           `json:"dropped"` // claims about a place that does not exist
	Cost     reviewer.Cost `json:"cost"`
}

// Finding is a defect whose place has been checked.
type Finding struct {
	ID           string   `json:"id"`
	Bucket       string   `json:"bucket"`
	Path         string   `json:"path"`
	Side         string   `json:"side"`
	Line         int      `json:"line"`
	HeadLine     int      `json:"head_line,omitempty"`  // if Side is "-", the nearest line of the file after the change
	Code         string   `json:"code"`                 // that line as written
	WholeFile    string   `json:"whole_file,omitempty"` // why a probe's finding is about the file; Line is then its first changed line
	Rule         string   `json:"rule,omitempty"`       // the id of the project rule that is broken
	Severity     Severity `json:"severity"`
	Confidence   string   `json:"confidence"`
	Category     string   `json:"category"`
	Claim        string   `json:"claim"`
	Evidence     string   `json:"evidence"`
	Assumption   string   `json:"assumption,omitempty"`
	Passes       []string `json:"passes"` // all that claimed it
	Verified     bool     `json:"verified"`
	Verdict      Verdict  `json:"verdict"`
	Reason       string   `json:"reason,omitempty"` // the verifier's
	Proof        *Quote   `json:"proof,omitempty"`
	Comment      *Comment `json:"comment"` // one that the code contradicts
	Against      *Against `json:"against,omitempty"`
	RequestQuote string   `json:"request_quote,omitempty"` // of a requested finding, the user's words
	Fingerprint  string   `json:"fingerprint"`             // of the code, whatever its line or the claim's wording
	Dismissed    bool     `json:"dismissed,omitempty"`

	// Only until the review is stored.
	Agreed     bool         `json:"-"` // two passes claimed it, each on its own
	Suggestion bool         `json:"-"` // it is advice, which an agent is given once whatever its severity
	Text       *source.Text `json:"-"` // the side of the file that it is on
	After      *source.Text `json:"-"` // the file after the change; nil if it was deleted

	Images []string `json:"images,omitempty"` // of a visual finding: the paths of its reference and its candidate

	unitHash string // of the exhibit it was found in
}

// Quote is a line of a file.
type Quote struct {
	Path  string `json:"path"`
	Line  int    `json:"line"`
	Quote string `json:"quote"`
	Side  string `json:"side,omitempty"` // "-" for a line that the change removed
}

// Comment is a real comment, as it is written.
type Comment struct {
	Quote
	New bool `json:"written_by_change"`
}

// Against is the words that a change is at odds with. They have been found where Source says.
type Against struct {
	Source string `json:"source"` // FromRequest, FromRule or FromClosing
	Quote  string `json:"quote"`
	Path   string `json:"path,omitempty"` // of a rule
}

// Whose words a finding can be against.
const (
	FromRequest = "request"
	FromRule    = "rule"
	FromClosing = "closing" // the agent's closing message, or a commit message
)
