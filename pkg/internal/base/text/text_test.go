package text_test

import (
	"testing"

	"blind-review/pkg/internal/base/text"
)

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"":                      "",
		"a":                     "a",
		"\ufeff":                "",
		"\ufeffé\r\n":           "é\r\n",
		"a\ufeff":               "a\ufeff",
		"caf\xe9":               "caf\xe9",
		"\xff\xfea\x00\xe9\x00": "aé",
		"\xfe\xff\x00a\x00\xe9": "aé",
		"\xff\xfea\x00b":        "a\ufffd",
	} {
		if got := string(text.Decode([]byte(saved))); got != want {
			t.Errorf("Decode(%q) = %q, want %q", saved, got, want)
		}
	}
}
