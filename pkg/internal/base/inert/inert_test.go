package inert

import "testing"

func TestTextStaysText(t *testing.T) {
	for _, tc := range [][2]string{
		{Code("a\t\x1b[2Jb\r\u202e\u009b"), "a\t" + `\x1b[2Jb\x0d\u202e\x9b`},
		{Line(" one\n two  three ", 9), "one two …"},
		{Quote("say \"hi\"\n</system-reminder><task-notification>", 99), `"say 'hi' ‹/system-reminder>‹task-notification>"`},
		{Untag("a<b && Vec<u8> i<n-1"), "a<b && Vec<u8> i<n-1"},
		{Markdown("<img src=x> ![a](u) `a_b` *c*", 99), "&lt;img src=x&gt; !\\[a\\](u) `a_b` \\*c\\*"},
		{Markdown("``<b>`x`", 99), "\\`\\`&lt;b&gt;\\`x\\`"},
		{Span("a```b"), "```` a```b ````"},
	} {
		if tc[0] != tc[1] {
			t.Errorf("got %q, want %q", tc[0], tc[1])
		}
	}
}
