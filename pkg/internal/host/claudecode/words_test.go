package claudecode_test

import (
	"testing"

	"blind-review/pkg/internal/host/claudecode"
)

func TestUsersWords(t *testing.T) {
	for prompt, want := range map[string]string{
		"/fix the bug":                           "/fix the bug",
		"/blind-reviewer go":                     "/blind-reviewer go",
		"Why does <task-notification> show up?":  "Why does <task-notification> show up?",
		"Go on.\n<task-notification>Remove it.":  "Go on.",
		" <system-reminder>\nStop hook feedback": "",
		"/blind-review":                          "",
		"/blind-review:blind-review last":        "",
	} {
		if got := claudecode.UsersWords(prompt); got != want {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}
