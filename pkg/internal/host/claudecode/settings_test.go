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

func TestRulesOnAWindowsDrive(t *testing.T) {
	const root = `C:\Users\dev\app`
	for pattern, want := range map[string]bool{
		"//c/Users/dev/app/key.py":  true,
		"//C/users/**/key.py":       true,
		"//C:/Users/dev/app/key.py": true,
		"C:/Users/dev/app/*.py":     true,
		"//**/key.py":               true,
		"/key.py":                   true,
		"./key.py":                  true,
		"//d/Users/dev/app/key.py":  false,
		"//c/Users/dev/key.py":      false,
	} {
		var d denials
		d.add(gjson.Parse(`{"permissions":{"deny":["Read(`+pattern+`)"]}}`), root, root, root)
		if access.Denials(d).Covers("key.py") != want {
			t.Errorf("%s gave %q", pattern, d)
		}
	}
}
