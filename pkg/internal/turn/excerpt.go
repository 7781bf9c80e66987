package turn

import "strings"

// The bounds on stored words, in bytes. Each is well over what a review sends, so that the masker sees what led up to that.
const (
	maxMessage     = 32 << 10
	maxCommandLine = 4 << 10
	maxRawOutput   = 8 << 10
	maxOutput      = 3 << 10 // once it is masked
)

// message is bothEnds for a prompt or a reply, which can be one long line. An end that would be lost is cut between
// words instead. That is far from the few thousand characters that a review sends, so no half secret is among them.
func message(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	const side = maxMessage / 3
	head, tail := text[:side], text[len(text)-side:]
	if strings.ContainsAny(text[side/2:2*side], "\r\n") && strings.ContainsAny(tail[:side/2], "\r\n") {
		return bothEnds(text, maxMessage)
	}
	_, tail, _ = strings.Cut(tail, " ")
	return head[:strings.LastIndexAny(head, " \r\n")+1] + "[…]\n" + withoutKeyEnd(tail)
}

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
	return withoutKeyEnd(afterLine(text[len(text)-limit-1:]))
}

// withoutKeyEnd drops the lines of a private key whose header was cut off, since they are known for secret only by that.
func withoutKeyEnd(tail string) string {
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
