package strip

import (
	"errors"
	"strings"
	"testing"
)

func TestTheLastOfANotebooksRepeatedKeysHolds(t *testing.T) {
	r := mustStrip(t, "a.ipynb", `{"metadata":{"language_info":{"name":"python","name":"javascript"}},"cells":[`+
		`{"cell_type":"code","cell_type":"markdown","source":"GONE1"},{"cell_type":"raw","cell_type":"code","source":"KEEP1 // GONE2"}]}`)
	if gone.Match(r.Code) || !kept.Match(r.Code) {
		t.Errorf("got %s", r.Code)
	}
}

func TestANotebooksNestingIsBounded(t *testing.T) {
	src := `{"cells":[],"metadata":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + "}"
	if _, err := File("a.ipynb", []byte(src)); !errors.Is(err, ErrParse) {
		t.Errorf("got %v", err)
	}
}
