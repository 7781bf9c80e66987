package access_test

import (
	"slices"
	"testing"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/testkit/repotest"
)

const pemKey = "-----BEGIN PRIVATE " + "KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n"

func TestTheTreeHoldsOnlyOpenFiles(t *testing.T) {
	w := repotest.Repo(t,
		"app.py", "x = 1\n", ".gitattributes", "vault/* filter=git-crypt\n", ".env", "TOKEN=made-up-value\n", ".blind-review.json", "{}",
		"vault/db.yml", "user: root\n", "private/plan.py", "y = 2\n", "fixture.txt", pemKey)
	w.Adopt()
	w.Write("settings.cfg", "TOKEN=made-up-value\n", "../outside", "not ours\n")
	w.Sh("ln -s ../outside link.py")
	c, err := change.Branch(t.Context(), git.Repo{Dir: w.Dir}, "")
	if err != nil {
		t.Fatal(err)
	}
	policy := access.NewPolicy(t.Context(), c, access.Denials{"private/**"})
	tree := policy.Tree(t.Context())

	for name, want := range map[string]access.Refusal{
		"app.py": "", ".env": access.Secret, "vault/db.yml": access.Secret, "fixture.txt": access.Secret,
		"settings.cfg":    access.Secret, // a new copy of .env
		"private/plan.py": access.Denied, ".blind-review.json": access.Internal, ".git/config": access.Internal,
	} {
		if got := policy.Refuse(t.Context(), name, []byte(w.Read(name))); got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
		if open := tree.Read(name) != nil; open != (want == "") {
			t.Errorf("%s can be read: %t", name, open)
		}
	}
	if got, _ := tree.Files(); !slices.Equal(got, []string{".gitattributes", "app.py", "fixture.txt"}) {
		t.Errorf("the tree lists %q", got)
	}
	for _, name := range []string{"link.py", "../outside", w.Path("../outside")} {
		if tree.Read(name) != nil {
			t.Errorf("%s leads out of the tree", name)
		}
	}
}
