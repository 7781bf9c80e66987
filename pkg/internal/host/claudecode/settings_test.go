package claudecode

import (
	"testing"

	"blind-review/pkg/internal/access"

	"github.com/tidwall/gjson"
)

func TestRulesThatCloseAFile(t *testing.T) {
	for settings, want := range map[string]bool{
		`{"permissions":{"deny":[]},"permissions":{"deny":[],"deny":["Read(key.py)"]}}`: true,
		`{"permissions":{"allow":["Read(key.py)"]},"other":{"deny":["Read(key.py)"]}}`:  false,
		`{"permissions":{"deny":["Read(//[!x]rv/App/key.py)"]}}`:                        true,
		`{"permissions":{"deny":["Read(//[x]rv/app/key.py)"]}}`:                         false,
	} {
		var d denials
		if d.add(gjson.Parse(settings), "/srv/app", "/srv/app", "/srv/app"); access.Denials(d).Covers("key.py") != want {
			t.Errorf("%s gave %q", settings, d)
		}
	}
}
