package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/shlex"
	"github.com/tidwall/gjson"
)

// typed reads text from a flag or variable: a JSON array of strings is a list, and anything else is a string.
func typed(text string) gjson.Result {
	if strings.HasPrefix(text, "[") && gjson.Valid(text) {
		return gjson.Parse(text)
	}
	return gjson.Result{Type: gjson.String, Str: text}
}

func word(v gjson.Result) string { return strings.ToLower(strings.TrimSpace(v.String())) }

func oneOf[T ~string](allowed ...T) func(gjson.Result) (T, error) {
	return func(v gjson.Result) (T, error) {
		if w := T(word(v)); slices.Contains(allowed, w) {
			return w, nil
		}
		return "", fmt.Errorf("use one of %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", ", "))
	}
}

func boolean(v gjson.Result) (bool, error) {
	switch word(v) {
	case "true", "1", "yes", "on":
		return true, nil
	case "false", "0", "no", "off":
		return false, nil
	}
	return false, errors.New("use true or false")
}

func plainText(v gjson.Result) (string, error) {
	if v.Type == gjson.String {
		return v.Str, nil
	}
	items, err := list(v)
	return strings.Join(items, "\n"), err
}

func model(v gjson.Result) (string, error) {
	name := strings.TrimSpace(v.Str)
	if name == "" || name[0] == '-' || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("use a model name such as sonnet, or inherit")
	}
	if strings.EqualFold(name, Inherit) {
		return Inherit, nil
	}
	return name, nil
}

// baseURL allows no login or query, since the address is shown in messages and kept in logs.
func baseURL(v gjson.Result) (string, error) {
	address := strings.TrimRight(strings.TrimSpace(v.String()), "/")
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		return "", errors.New("give an address with no login or query, such as http://localhost:11434/v1")
	}
	return strings.TrimSuffix(address, "/chat/completions"), nil
}

func duration(v gjson.Result) (time.Duration, error) {
	d, err := time.ParseDuration(word(v))
	if err != nil {
		d, err = time.ParseDuration(word(v) + "s")
	}
	if err != nil || d <= 0 {
		return 0, errors.New("use a length of time such as 240s or 5m")
	}
	return d, nil
}

func dollars(v gjson.Result) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimPrefix(word(v), "$"), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, errors.New("use a number of US dollars such as 2 or 0.5")
	}
	return n, nil
}

// Split reads a typed list: its items are parted by the commas that are outside braces.
func Split(text string) (items []string) {
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth--
		case r == ',' && depth == 0:
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	items = append(items, strings.TrimSpace(text[start:]))
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// list reads an array of strings, or one string cut at the commas that are outside braces.
func list(v gjson.Result) (items []string, err error) {
	if v.Type == gjson.String {
		return Split(v.Str), nil
	}
	for _, item := range v.Array() {
		if item.Type != gjson.String {
			return nil, errors.New("use a string or a list of strings")
		}
		items = append(items, item.Str)
	}
	return items, nil
}

// checks takes any names. Which there are is for the wiring to say, which the hooks do not link.
func checks(v gjson.Result) (names []string, err error) {
	items, err := list(v)
	if err == nil && len(items) == 0 {
		return nil, errors.New("name at least one check, or set mode to off")
	}
	for _, item := range items {
		name := word(typed(item))
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

func globs(v gjson.Result) ([]string, error) {
	items, err := list(v)
	for _, item := range items {
		if !doublestar.ValidatePattern(item) {
			return nil, fmt.Errorf("%q is not a glob; close its brackets and braces", item)
		}
	}
	return items, err
}

// command reads a program and its arguments. No shell ever sees them.
func command(v gjson.Result) ([]string, error) {
	if v.Type != gjson.String {
		return list(v)
	}
	if _, err := os.Stat(v.Str); err == nil {
		return []string{v.Str}, nil
	}
	words, err := Words(v.Str)
	if err != nil {
		return nil, errors.New("close its quotation marks, or use a list of strings")
	}
	return words, nil
}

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
