package config

import (
	"path/filepath"
	"strings"

	"github.com/google/shlex"
)

// Words splits text at spaces, honouring quotation marks, as a shell would. Nothing is expanded, a
// "#" starts no comment, and on Windows a backslash is part of a path.
func Words(text string) ([]string, error) {
	// shlex takes every backslash outside single quotes for an escape, so those that a shell keeps are doubled.
	var escaped []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == quote:
			quote = 0
		case quote == '\'':
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '#':
			escaped = append(escaped, '\\')
		case c != '\\':
		case filepath.Separator == '\\' || i+1 == len(text) || quote == '"' && strings.IndexByte("$`\"\\\n", text[i+1]) < 0:
			escaped = append(escaped, '\\')
		default:
			i++
			if text[i] == '\n' {
				continue
			}
			escaped = append(escaped, '\\')
		}
		escaped = append(escaped, text[i])
	}
	return shlex.Split(string(escaped))
}
