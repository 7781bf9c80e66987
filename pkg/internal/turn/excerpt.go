package turn

import "strings"

// The bounds on stored words, in bytes. Each is well over what a review sends, so that the masker sees what led up to that.
const (
	maxMessage     = 32 << 10
	maxCommandLine = 4 << 10
	maxRawOutput   = 8 << 10
	maxOutput      = 3 << 10 // once it is masked
)

// bothEnds takes the middle out of a long text. Text is cut before it is masked, and half a secret would not
// be recognised, so only whole lines are kept.
func bothEnds(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head := text[:limit*2/3]
	return head[:strings.LastIndexAny(head, "\r\n")+1] + "[…]\n" + lastLines(text, limit/3)
}

// lastLines returns the whole lines at the end of the text that fit in limit.
func lastLines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	tail := afterLine(text[len(text)-limit-1:])
	// The lines of a private key are known for secret only by its header.
	if before, after, found := strings.Cut(tail, "-----END"); found && !strings.Contains(before, "-----BEGIN") {
		return afterLine(after)
	}
	return tail
}

func afterLine(text string) string {
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		return ""
	}
	return text[end+1:]
}
