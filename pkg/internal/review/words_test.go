package review

import "testing"

func TestAQuoteHoldsAsAModelCopiesIt(t *testing.T) {
	const said = "Drop the `check(u)` call — it’s slow, and we no longer need it. Keep the [audit log](docs/audit.md) as it is... for now."
	for quote, want := range map[string]bool{
		"drop the check(u) call - it's slow and":       true,
		"Drop the check(u) call ... no longer need it": true,
		"Drop the check(u) call […] need it…":          true,
		"Keep the audit log as it is":                  true,
		"the [audit log](docs/audit.md)":               true,
		"as it is... for now":                          true,
		"no longer need it ... Drop the check":         false,
		"Drop the ... a ... log":                       false,
		"Drop the ... firewall":                        false,
		"Drop the audit log":                           false,
		"slow":                                         false,
		"...":                                          false,
		"":                                             false,
	} {
		if got := holds(said, quote); got != want {
			t.Errorf("%q: got %v", quote, got)
		}
	}
}
