package change

// Account is what became of one changed file. A review has exactly one for each.
type Account struct {
	Path   string `json:"path"`
	State  Fate   `json:"state"`
	Reason string `json:"reason,omitempty"` // for all but a reviewed file: the rule, or the cause
	// Standing says that the cause is a fact about the file, which the next change to it will meet again.
	Standing bool `json:"-"`
}

// Fate is how a changed file ends a review.
type Fate string

// The fates.
const (
	Reviewed Fate = "reviewed"
	Exempt   Fate = "exempt"  // a rule says that it needs no review
	Carried  Fate = "carried" // it is kept for the next review of a turn
	Named    Fate = "named"   // it was not reviewed in full, and the user is told
)

// Rule is why a file needs no review.
type Rule string

// The rules.
const (
	Documentation   Rule = "documentation"
	NoChange        Rule = "only its spacing, mode or name changed"
	NotText         Rule = "binary"
	Excluded        Rule = "excluded by the settings"
	GeneratedName   Rule = "generated, by its name"
	GeneratedFolder Rule = "in a dependency or build folder"
	GeneratedMark   Rule = "generated, by its header or git attributes"
	Minified        Rule = "minified"
	OwnSettings     Rule = "blind-review's own settings"
	NoCheckApplies  Rule = "none of the checks that are on applies to it"
)

// Obvious reports whether nobody expects a file under this rule to be reviewed, so that reports for people leave it out.
func (r Rule) Obvious() bool { return r == Documentation || r == NoChange || r == OwnSettings }
