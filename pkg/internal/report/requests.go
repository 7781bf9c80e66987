package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"blind-review/pkg/internal/base/inert"
	"blind-review/pkg/internal/reviewer"
)

// Requests writes what reviewers are sent, in full.
func Requests(w io.Writer, requests []reviewer.Request) error {
	var b strings.Builder
	for i, r := range requests {
		fmt.Fprintf(&b, "──── request %d of %d: %s pass, %d characters, may read: %s\n", i+1, len(requests), r.Pass,
			len(r.System)+len(r.Prompt)+len(r.Schema), inert.Code(cmp.Or(r.Dir, "nothing")))
		for _, part := range []detail{{"system", r.System}, {"prompt", r.Prompt}, {"schema", string(r.Schema)}} {
			fmt.Fprintf(&b, "── %s\n", part.label)
			for line := range strings.Lines(part.text) {
				b.WriteString(inert.Code(strings.TrimSuffix(line, "\n")) + "\n")
			}
		}
		b.WriteString("\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}
