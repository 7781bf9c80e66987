package command_test

import (
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

// What is right depends on the version of git, so this is not a script.
func TestAPartialCloneIsReviewedWholeOrCalledPartial(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t, "in/x.py", "x = 1\n", "out/y.py", "y = 1\n")
	w.Sh(`echo 'z = 2' >>out/y.py; git commit -qam second; git config uploadpack.allowFilter true
		git clone -q --filter=blob:none "file://$PWD" ../partial`)
	o := w.CLI("review", "--repo", "../partial", "HEAD~..HEAD")
	if sent := w.Sent()["blind"]; len(sent) > 0 { // an old git fetches what it lacks, whatever it is told
		repotest.Contains(t, sent[0].Prompt, " 1|y = 1")
	} else {
		repotest.Contains(t, o.Stdout, "partial review", "partial clone")
	}
}
