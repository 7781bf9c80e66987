package visual

import (
	"fmt"
	"path/filepath"
	"slices"

	"blind-review/pkg/internal/change"
)

// withRedrawn adds a warning if the turn changed a reference, as a copy of the page in its place
// would pass. An untouched pair counts too, since its next round is held against the new file.
func (r *run) withRedrawn(report *Report, pairs []*pair) *Report {
	if r.Change.Origin != change.Turn {
		return report
	}
	var ids, changed []string
	for _, p := range pairs {
		for _, file := range r.referenceFiles(p) {
			if rel, inside := change.Within(r.Change.Root, file); inside && r.Change.File(rel) != nil {
				ids, changed = append(ids, p.ID), append(changed, rel)
			}
		}
	}
	if len(ids) > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf(
			"this turn changed the reference of %s (%s), and pages are judged against the new one; check that you meant it to.", few(ids), few(changed)))
	}
	return report
}

// referenceFiles are the file that the map names, where that leads, and what it loaded when last captured.
func (r *run) referenceFiles(p *pair) []string {
	if p.Reference.File == "" {
		return nil
	}
	named := r.bounds.locate(p.Reference.File)
	files := []string{filepath.Join(change.Real(filepath.Dir(named)), filepath.Base(named)), change.Real(named)}
	if r.rounds != nil && r.rounds.Judged[p.ID] != nil {
		return slices.Concat(files, r.rounds.Judged[p.ID].ReferenceFiles)
	}
	return files
}
