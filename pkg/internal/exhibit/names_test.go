package exhibit

import (
	"strings"
	"testing"
)

func TestALineThatStillHasARemovedNameIsShown(t *testing.T) {
	python, golang := functions(20), strings.Repeat("var _ = 1 + 2\n", 100)
	for _, tc := range []struct{ what, path, text, old, now, want, unwanted string }{
		{"an import", "a.go", "package a\nimport \"strconv\"\n" + golang + "func g() {\n\t_ = strconv.Itoa(1)\n}\nvar z = strconv.IntSize\n",
			"import \"strconv\"\n", "", "|func g() {\n 103|\t_ = strconv.Itoa(1)\n", "IntSize"},
		{"one name of an import", "a.py", "from m import keep, größe\n" + python + "keep()\ngröße_x()\ngröße()\n",
			", größe\n", "\n", "|größe()\n", "größe_x"},
		{"a renamed function, used above it", "a.py", "far = load\n" + python + "near = load\n" + python + "def load(): pass\n",
			"def load", "def read", "|near = load\n", "far"},
		{"the last use of an import", "a.go", "package a\nimport \"sort\"\nimport \"os\"\n" + golang + "var z = sort.Ints\n",
			"sort.Ints", "0", "|import \"sort\"\n", "\"os\""},
		{"a name that is put back", "a.py", "limit = 1\n" + python + "print(limit)\n",
			"limit = 1", "limit = 2", "+1|limit = 2\n", "print"},
		{"a name in comments", "a.py", "import os # sys\n" + python + "sys.exit() # os\n" + python + "os.sync()\n",
			"import os # sys\n", "", "|os.sync()\n", "exit"},
	} {
		s := selected(t, edited(tc.path, tc.text, strings.Replace(tc.text, tc.old, tc.now, 1)))
		for _, form := range []Form{Stripped, Commented, Full} {
			pages, _ := pagesOf(s, form, 5)
			if text := pages[0].Text; !strings.Contains(text, tc.want) || strings.Contains(text, tc.unwanted) {
				t.Errorf("%s, form %v: want %q and not %q in:\n%s", tc.what, form, tc.want, tc.unwanted, text)
			}
		}
	}
}
