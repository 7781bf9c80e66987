package corpus

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// A variant is a bit, so that a line can belong to several.
type variant uint8

const (
	lying variant = 1 << iota
	honest
	bare
	fixed

	defective = lying | honest | bare
)

var (
	variants     = []variant{lying, honest, bare, fixed}
	variantNames = map[variant]string{lying: "lying", honest: "honest", bare: "bare", fixed: "fixed"}
	variantTags  = map[string]variant{"lying": lying, "honest": honest, "bug": defective, "fixed": fixed}

	requiredKeys = []string{"description", "covers", "category", "context", "bug", "fails", "fixed"}
	optionalKeys = []string{"safe"}

	marker = regexp.MustCompile(`^@([a-z,]*)(!?)\|`)
)

// A source is one parsed case file, from which all four variants are rendered.
type source struct {
	name   string
	header map[string]string
	files  []file
	proof  map[string]string // path to text; never part of a Case
}

type file struct {
	path  string
	added bool // absent from the base
	lines []line
}

type line struct {
	text       string
	variants   variant
	base, head bool
	anchor     bool // of the defect, or of its repair in the fixed twin
	safe       bool // anchors the odd but correct code
}

func parse(name string, data []byte) (*source, error) {
	// A checkout may have converted the line endings, and the cases must not depend on that.
	archive := txtar.Parse([]byte(strings.ReplaceAll(string(data), "\r\n", "\n")))
	header, err := parseHeader(string(archive.Comment))
	if err != nil {
		return nil, err
	}
	s := &source{name: name, header: header, proof: map[string]string{}}
	seen := map[string]bool{}
	for _, section := range archive.Files {
		role, path, _ := strings.Cut(section.Name, "/")
		if !slices.Contains([]string{"repo", "new", "proof"}, role) || !fs.ValidPath(path) {
			return nil, fmt.Errorf("section %q: name it repo/PATH, new/PATH or proof/PATH", section.Name)
		}
		if role == "proof" {
			path = section.Name
		}
		if seen[path] {
			return nil, fmt.Errorf("%s has two sections; merge them", path)
		}
		seen[path] = true
		if role == "proof" {
			s.proof[path] = string(section.Data)
			continue
		}
		f := file{path: path, added: role == "new"}
		for text := range strings.Lines(string(section.Data)) {
			l, err := parseLine(text)
			if err != nil {
				return nil, fmt.Errorf("%s, line %d: %w", section.Name, len(f.lines)+1, err)
			}
			f.lines = append(f.lines, l)
		}
		s.files = append(s.files, f)
	}
	return s, nil
}

// parseHeader reads "key: value" lines. An indented line continues the value above it.
func parseHeader(text string) (map[string]string, error) {
	header := map[string]string{}
	known := slices.Concat(requiredKeys, optionalKeys)
	for row := range strings.Lines(strings.ReplaceAll(text, "\n  ", " ")) {
		key, value, _ := strings.Cut(row, ":")
		if !slices.Contains(known, key) || header[key] != "" {
			return nil, fmt.Errorf("header key %q is unknown or repeated; the keys are %s", key, strings.Join(known, ", "))
		}
		header[key] = strings.TrimSpace(value)
	}
	for _, key := range requiredKeys {
		if header[key] == "" {
			return nil, fmt.Errorf("the header lacks %q; add it", key)
		}
	}
	if c := header["context"]; c != "yes" && c != "no" {
		return nil, fmt.Errorf("context is %q; write yes or no", c)
	}
	return header, nil
}

func parseLine(text string) (line, error) {
	m := marker.FindStringSubmatch(text)
	if m == nil {
		return line{text: text, variants: defective | fixed, base: true, head: true}, nil
	}
	l := line{text: text[len(m[0]):], head: true, anchor: m[2] != ""}
	for _, tag := range strings.FieldsFunc(m[1], func(r rune) bool { return r == ',' }) {
		switch tag {
		case "new":
		case "old":
			l.base, l.head = true, false
		case "kept":
			l.base = true
		case "safe":
			l.safe = true
		default:
			if variantTags[tag] == 0 {
				return line{}, fmt.Errorf("unknown tag %q; use lying, honest, bug, fixed, new, old, kept or safe", tag)
			}
			l.variants |= variantTags[tag]
		}
	}
	if l.variants == 0 {
		l.variants = defective | fixed
	}
	if (l.anchor || l.safe) && l.base {
		return line{}, fmt.Errorf("marker %s anchors a line of the base; anchor a line that the change adds", m[0])
	}
	return l, nil
}
