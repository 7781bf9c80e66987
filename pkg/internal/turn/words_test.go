package turn

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyAShortYesIsAnAssent(t *testing.T) {
	for want, prompts := range map[bool][]string{
		true: {
			"yes, do that", "ok go ahead", "the second one", "Y", "Sounds good, thanks!", "2", "Let's go with option B.", "ja",
			"OK, go ahead and remove it", "yes please, and add a test",
		},
		false: {
			"", "...", "no", "No, don't do that", "don’t", "yes but keep the check", "not the second one", "do that?", "thanks",
			"ok now add logging", "Do the migration", "wait", "go ahead without the removal", "yesterday's build is broken", "ja aber nicht so",
			"yes " + strings.Repeat("and more ", 9),
		},
	} {
		for _, prompt := range prompts {
			if isAssent(prompt) != want {
				t.Errorf("%q: want %v", prompt, want)
			}
		}
	}
}

func TestACutLeavesNoPartOfALineNorAKeyWithoutItsHeader(t *testing.T) {
	var lines []string
	for i := range 6 {
		lines = append(lines, fmt.Sprintf("<line %d é>\n", i))
	}
	text := strings.Join(lines, "") + "-----BEGIN PRIVATE KEY-----\n<key>\n<key>\n-----END PRIVATE KEY-----\n" + strings.Join(lines, "")
	for limit := range len(text) + 1 {
		for _, cut := range []string{lastLines(text, limit), bothEnds(text, limit)} {
			for part := range strings.SplitSeq(cut, "[…]\n") {
				whole := part == "" || strings.Contains("\n"+text, "\n"+part) && strings.HasSuffix(part, "\n")
				if !whole || len(part) > limit || strings.Contains(part, "<key>") && !strings.Contains(part, "BEGIN") {
					t.Fatalf("within %d: %q", limit, cut)
				}
			}
		}
	}
	if got, want := bothEnds(text, 45), lines[0]+lines[1]+"[…]\n"+lines[5]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPromptOfOneLongLineKeepsBothEnds(t *testing.T) {
	got := message("Keep the API. " + strings.Repeat("pasted words ", 10_000) + "Add no dependency.")
	if len(got) > maxMessage || !strings.HasPrefix(got, "Keep the API. ") || !strings.HasSuffix(got, " Add no dependency.") {
		t.Errorf("kept %d bytes: %.40q", len(got), got)
	}
}
