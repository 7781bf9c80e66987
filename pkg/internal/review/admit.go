package review

import (
	"context"
	"regexp"
	"strconv"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/passes"
	"blind-review/pkg/internal/source"
)

// admit applies what the probes and the types check ask of a finding beyond a real place. Quoted
// says that the reviewer's quote was found there.
func (p *Plan) admit(ctx context.Context, call *Call, f Finding, quoted bool) (Finding, bool) {
	pass := call.Pass
	if pass.Check == passes.TypesCheck && (f.Side != "+" || !p.Set.File(f.Path).Changed(f.Side, f.Line)) {
		return f, false
	}
	if pass.Rules != nil {
		if f.Rule = pass.Rule(f.Category, f.Claim, f.Evidence); f.Rule == "" {
			call.unruled++
			return f, false
		}
		f.Category = f.Rule
		if pass.Rule(f.Claim) != f.Rule {
			f.Claim = f.Rule + ": " + f.Claim
		}
	}
	if pass.Check == passes.ProbesCheck && f.Severity == High && !quoted && !p.citesCode(ctx, call, f.Evidence) {
		f.Severity = Medium
	}
	f.unitHash = store.Sum(pass.Name + f.unitHash) // two probes may say the same of the same listing, and each needs an id
	return f, true
}

var citedPlace = regexp.MustCompile(`([^\s:;,()\[\]"'` + "`" + `]+):(\d+)`)

// citesCode reports whether the evidence names a line that exists, as path:line.
func (p *Plan) citesCode(ctx context.Context, call *Call, evidence string) bool {
	for _, place := range citedPlace.FindAllStringSubmatch(evidence, 10) {
		name, file := p.unblind(call, place[1])
		text := p.text(ctx, name)
		if text == nil && file != nil {
			text = file.Old
		}
		if line, _ := strconv.Atoi(place[2]); text != nil && line >= 1 && line <= len(text.Lines) {
			return true
		}
	}
	return false
}

// firstChanged is the line that stands for a whole file. File is nil if the change left it alone.
func firstChanged(file *source.File, side string) int {
	if file != nil && side == "+" {
		for line := range passes.Added(file) {
			return line
		}
	}
	return 1
}
