package turn

import (
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
)

// Place is where the agent is.
type Place struct {
	Project string // the folder the host was started in
	Cwd     string
	HostPID int // the host's process, or 0
}

// root is the folder that paths are given from: the project's, unless the agent has moved to another checkout.
func (p Place) root() string {
	here := change.RootOf(p.Cwd)
	if p.Project == "" {
		return here
	}
	root := change.RootOf(p.Project)
	if _, inside := change.Within(root, here); git.IsTop(here) && (!inside || git.IsTop(root) && isLinked(here)) {
		return here
	}
	return root
}

func isLinked(dir string) bool { return git.Repo{Dir: dir}.IsLinked() }
