package source

import (
	"strings"
	"testing"

	"blind-review/pkg/internal/base/store"
)

func read(t *testing.T, path, src string) *Text {
	t.Helper()
	text, err := Read(path, []byte(src))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func keep(a Anchor) Stored {
	return Stored{Path: "a.py", Side: "+", Fingerprint: a.Fingerprint("a.py", "+"), LineCode: a.LineCode()}
}

const mean = "def mean(items):\n    # items is never empty\n    return total(items) / len(items)\n"

// The values are those in the first release's stored sample.
func TestStoredValuesHaveNotChanged(t *testing.T) {
	text := read(t, "shop.py", mean)
	for _, line := range []int{2, 3, 99} {
		if got := text.Anchor(line).Fingerprint("shop.py", "+"); got != "8918d4fcb8301e0c" {
			t.Errorf("line %d has the fingerprint %s", line, got)
		}
	}
	const bare = "9b975b1de55ae539"
	withSpaces := Digest(bare + "-" + store.Key("return total(items)/len(items)"))
	for digest, want := range map[Digest]int{bare: 1, withSpaces: 1, withSpaces + "/1/": 1, withSpaces + "/2/": 0, "": 0} {
		if got := text.Count(digest.Matches); got != want {
			t.Errorf("%q is found %d times, want %d", digest, got, want)
		}
	}
}

func TestAStoredLineIsKnownAgain(t *testing.T) {
	long := `x = "` + strings.Repeat("a ", MaxLineCode) + `"`
	for _, c := range []struct {
		path, before string
		line         int
		after        string
		same         bool
	}{
		{"fixed.py", "x = eval(s)\n", 1, "x = int(s)\n", false},
		{"comment.py", "x = eval(s)  # one\n", 1, "\nx = eval(s)  # two\n", true},
		{"commented-out.py", "x = eval(s)\n", 1, "# x = eval(s)\n", false},
		{"division.py", "x = a // b\n", 1, "x = a\n", false},
		{"respaced.py", "x = f(a) / 2\n", 1, "x=f( a )/2\n", true},
		{"words.py", "x = not a\n", 1, "x = nota\n", false},
		{"literal.py", "run('rm /tmp /x')\n", 1, "run('rm /tmp/x')\n", false},
		{"in-string.py", "q = '''\nselect a # b\n'''\n", 2, "q = '''\n\nselect a # b\n'''\n", true},
		{"in-string-changed.py", "q = '''\nselect a # b\n'''\n", 2, "q = '''\nselect a # c\n'''\n", false},
		{"backslash.py", "q = '''\na\\\n'''\n", 2, "q = '''\na\n'''\n", false},
		{"wrapped.py", "x = f(u, {})  # one\n", 1, "x = f(  # two\n    u,\n    {},\n)\n", true},
		{"tuple.py", "x = (a)\n", 1, "x = (a,)\n", false},
		{"long.py", long + "\n", 1, long + "  # fine\n", true},
		{"inside.c", "void g() {\nf(a /* one */ + b);\n}\n", 2, "void g() {\nf(a+b /* two */);\n}\n", true},
		{"regex.js", "s.split(/, /);\n", 1, "s.split(/,/);\n", false},
		{"space.sh", "rm -r / tmp\n", 1, "rm -r /tmp\n", false},
		{"continued.sh", "a -b | c\n", 1, "a \\\n-b|c\n", true},
		{"script", "#!/bin/sh\nrm $x # one\n", 2, "#!/bin/sh\nrm $x # two\n", true},
		{"page.html", "<script>\ngo(x); // one\n</script>\n", 2, "<script>\ngo( x ); // two\n</script>\n", true},
		{"added-to.unknown", "set x 1\n", 1, "set  x 1 ⍝ fine\n", true},
		{"changed.unknown", "set x 1\n", 1, "set x 12\n", false},
	} {
		before, after := read(t, c.path, c.before), read(t, c.path, c.after)
		anchor := before.Anchor(c.line)
		for by, accept := range map[string]func(Anchor) bool{
			"line_code": after.Recall(Stored{LineCode: anchor.LineCode()}).SameCode,
			"line_text": after.Recall(Stored{LineText: before.Lines[c.line-1]}).SameCode,
			"digest":    anchor.Digest().Matches,
		} {
			if got := after.Count(accept) > 0; got != c.same {
				t.Errorf("%s, by %s: same is %t", c.path, by, got)
			}
		}
	}
}

func TestACommentHasNoCodeToRecall(t *testing.T) {
	text := read(t, "a.py", mean)
	for _, line := range []string{"", "# only words"} {
		if a := text.Recall(Stored{LineText: line}); !a.Empty() || a.SameCode(Anchor{}) {
			t.Errorf("%q gives %q", line, a.code)
		}
	}
}

func TestFindWantsTheSameBlocks(t *testing.T) {
	was := keep(read(t, "a.py", mean).Anchor(3))
	other := strings.Replace(mean, "mean", "other", 1)
	for src, want := range map[string]int{
		other + mean:                             6,
		other:                                    0,
		strings.Replace(mean, " / ", "/", 1):     3,
		strings.Replace(mean, " / ", " // ", 1):  0,
		strings.Replace(mean, "never", "not", 1): 3,
	} {
		if got := read(t, "a.py", src).Find(was); got != want {
			t.Errorf("found at line %d, want %d, in:\n%s", got, want, src)
		}
	}
	var gone *Text
	if gone.Find(was) != 0 || gone.Count(func(Anchor) bool { return true }) != 0 || !gone.Whole().Empty() {
		t.Error("a file that has gone holds code")
	}
}

func TestWholeIgnoresLayoutButNotNesting(t *testing.T) {
	const src = "def f(u):\n    if u.admin:\n        log(u, 1)\n    run('a b')\n"
	digest := read(t, "a.py", src).Whole().Digest()
	for _, c := range []struct {
		from, to string
		same     bool
	}{
		{"    ", "  ", true},
		{"u, 1", "u,  # who\n            1", true},
		{"    run", "        run", false},
		{"a b", "a  b", false},
	} {
		if got := digest.Matches(read(t, "a.py", strings.ReplaceAll(src, c.from, c.to)).Whole()); got != c.same {
			t.Errorf("%q to %q: same is %t", c.from, c.to, got)
		}
	}
}
