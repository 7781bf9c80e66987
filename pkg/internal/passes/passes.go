// Package passes is the table of reviewers' jobs: what each is shown, and what it is asked.
package passes

import (
	"embed"
	"strings"

	"blind-review/pkg/internal/source"
)

//go:embed prompts
var prompts embed.FS

// Prompt returns an embedded prompt by name.
func Prompt(name string) string { return embedded(prompts, "prompts/"+name+".md") }

func embedded(files embed.FS, name string) string {
	text, err := files.ReadFile(name)
	if err != nil {
		panic(err) // names are constants, and start-up reads them all
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// View is what a pass is shown of the change.
type View int

// The views.
const (
	Stripped View = iota // changed code and its surroundings, and no tools
	Rows                 // one file's changed code rows, under a label, and no tools
	Full                 // the change as written, and read-only tools in the repo
)

// Check is a family of passes that share a limit on calls. The zero value is the paired review.
type Check string

// The checks beside the pair. Their claims are neither verified nor merged, and their bucket is the pass's name.
const (
	ProbesCheck Check = "probes"
	TypesCheck  Check = "types"
)

// Pass is one way of looking for findings.
type Pass struct {
	Name      string
	View      View
	Commented bool   // the view keeps its rows, but has its prose put back
	Checklist string // what to look for
	Setting   string // what the reviewer has to work with
	Advisory  bool   // its claims are recorded, but make no finding

	Check    Check
	Optional bool                        // its failure is a warning
	Wants    func(*source.File) bool     // if set, the only files that it is shown
	Brief    func([]*source.File) string // if set, what it is told beside a listing of these files
	Rules    []string                    // if set, each finding must name one of these ids
	Warnings []string                    // for the user, about how it was set up

	ruleText  string   // the project's own rules, which may hold ids in a form that was not recognised
	ruleFiles []string // their files' names, without extensions
}

// Paired reports whether the pass is an arm of the paired review.
func (p *Pass) Paired() bool { return p.Check == "" }

// System is the pass's system prompt. The user's guidance is for the pair: the others keep to their own question.
func (p *Pass) System(guidance string) string {
	checklist := p.Checklist
	if guidance = strings.TrimSpace(guidance); guidance != "" && p.Paired() {
		checklist += "\nThis project adds to the checklist:\n" + guidance + "\n"
	}
	return checklist + "\n" + p.Setting
}

// The arms share one checklist, or the pair would compare checklists.
var defects = Prompt("defects")

// The arms of the paired review.
var (
	Blind             = &Pass{Name: "blind", View: Stripped, Checklist: defects, Setting: Prompt("blind")}
	Mechanical        = &Pass{Name: "blind", View: Rows, Checklist: defects, Setting: Prompt("rows")}
	Context           = &Pass{Name: "context", View: Full, Checklist: defects, Setting: Prompt("context")}
	Control           = &Pass{Name: "control", View: Stripped, Commented: true, Checklist: defects, Setting: Prompt("control"), Advisory: true}
	MechanicalControl = &Pass{Name: "control", View: Rows, Commented: true, Checklist: defects, Setting: Prompt("rows"), Advisory: true}
)

// Verify is the verifier's system prompt.
var Verify = Prompt("verify")

// Pair returns the arms of the paired review.
func Pair(mechanical, control bool) []*Pass {
	arms := []*Pass{Blind, Context, Control}
	if mechanical {
		arms = []*Pass{Mechanical, Context, MechanicalControl}
	}
	if !control {
		return arms[:2]
	}
	return arms
}
