// Package text reads text as editors and shells save it.
package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a leading byte order mark and, if it marks UTF-16, converts to UTF-8. Other data is returned unchanged.
func Decode(data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad UTF-16 becomes U+FFFD, not an error
	return decoded
}
