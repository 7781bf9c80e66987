package source

import "testing"

func TestOnlyASCIICapitalsAreLowered(t *testing.T) {
	var text, want []byte
	for c := range 256 {
		text = append(text, byte(c), 'Q', 0xff)
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		want = append(want, byte(c), 'q', 0xff)
	}
	if got := lowerASCII(text[1:]); string(got) != string(want[1:]) {
		t.Errorf("got %q", got)
	}
}
