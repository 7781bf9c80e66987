package host_test

import (
	"strings"
	"testing"

	"blind-review/pkg/internal/host"
)

func TestPatchPaths(t *testing.T) {
	for patch, want := range map[string]string{
		"*** Add File: a\n+x\n*** Delete File: /b\n":                "/app/a,/b",
		"*** Update File: a b\r\n*** Move to: ../c\r\n@@\r\n-x\r\n": "/app/a b,/c",
		"*** Add File: a\n+*** Add File: text\n":                    "/app/a",
		"*** Update File: a\n@@\n *** Delete File: text\n":          "/app/a",
		"  *** Add File: a\n+x\n  *** Add File: a\n":                "/app/a",
		"no patch": "",
	} {
		if got := strings.Join(host.PatchPaths("*** Begin Patch\n"+patch+"*** End Patch", "/app"), ","); got != want {
			t.Errorf("%q: got %s, want %s", patch, got, want)
		}
	}
}
