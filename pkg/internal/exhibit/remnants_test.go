package exhibit

import (
	"fmt"
	"strings"
	"testing"

	"blind-review/pkg/internal/change"
)

func TestALineThatStillHasARemovedNameIsShown(t *testing.T) {
	python, golang := functions(20), strings.Repeat("var _ = 1 + 2\n", 100)
	for _, tc := range []struct{ what, path, text, old, now, want, unwanted string }{
		{"an import", "a.go", "package a\nimport \"strconv\"\n" + golang + "func g() {\n\t_ = strconv.Itoa(1)\n}\nvar z = strconv.IntSize\n",
			"import \"strconv\"\n", "", " 103|\t_ = strconv.Itoa(1)\n", "IntSize"},
		{"one name of an import", "a.py", "from m import keep, größe\n" + python + "keep()\ngröße_x()\ngröße()\n",
			", größe\n", "\n", "|größe()\n", "größe_x"},
		{"a renamed function, used above it", "a.py", "far = load\n" + python + "near = load\n" + python + "def load(): pass\n",
			"def load", "def read", "|near = load\n", "far"},
		{"the last use of an import", "a.go", "package a\nimport \"sort\"\nimport \"os\"\n" + golang + "var z = sort.Ints\n",
			"sort.Ints", "0", "|import \"sort\"\n", "\"os\""},
		{"a name that is put back", "a.py", "limit = 1\n" + python + "print(limit)\n",
			"limit = 1", "limit = 2", "+1|limit = 2\n", "print"},
		{"a name in messages", "a.py", "import time\n" + python + "log('out of time')\nd['time'] = 1\ntime.sleep(1)\n",
			"import time\n", "print('no time')\n", "|time.sleep(1)\n", "out of"},
		{"a name in a template string", "a.js", "import {id} from 'm'\n" + strings.Repeat("call(1, 2, 3)\n", 100) + "say(`it is ${id}`)\n",
			"import {id} from 'm'\n", "", "${id}", " 50|"},
		{"a name in an f-string", "a.py", "import os\n" + python + "say(f'it is {os.sep}')\n",
			"import os\n", "", "{os.sep}", "f10"},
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

func TestOnlyAFewRemnantsAreShown(t *testing.T) {
	var names, uses []string
	for i := range 300 {
		names, uses = append(names, fmt.Sprint("k", i)), append(uses, fmt.Sprintf("use(k%d)\n", i))
	}
	rest := functions(5) + strings.Join(uses, "")
	pages, _ := pagesOf(selected(t, edited("a.py", "from m import "+strings.Join(names, ", ")+"\n"+rest, "from m import *\n"+rest)), Stripped, 5)
	if text := pages[0].Text; strings.Count(text, "|use(") != 8 || !strings.Contains(text, "|use(k0)") {
		t.Error(text)
	}
}

func TestARepeatedEditShowsTheFileThatStillHasTheName(t *testing.T) {
	var files []change.File
	for i, last := range []string{"", "", "", "os.sync() # unused\n", ""} {
		rest := "import sys\n" + functions(20) + last
		files = append(files, edited(fmt.Sprintf("m%d.py", i), "import os\n"+rest, rest))
	}
	pages, _ := pagesOf(selected(t, files...), Stripped, 5)
	if text := pages[0].Text; !strings.HasSuffix(text, "  m2.py:1\n  m3.py:1\n    which still has 282|os.sync()\n  m4.py:1\n") {
		t.Error(text)
	}
}
