package source

import "blind-review/pkg/internal/base/store"

// Anchor identifies the code of a line, so that it can be known again after moves, spacing and comments.
type Anchor struct{ signature string }

// Anchor is that of a line. A line without code stands for the code that follows it.
func (t *Text) Anchor(line int) Anchor { return Anchor{t.Signature(line)} }

// Fingerprint names the anchor on one side of a file. It is stored, so its value must never change.
func (a Anchor) Fingerprint(path, side string) string { return Fingerprint(path, side, a.signature) }

// Fingerprint identifies the code with that signature.
func Fingerprint(path, side, signature string) string {
	return store.Key(path + "\x00" + side + "\x00" + signature)
}
