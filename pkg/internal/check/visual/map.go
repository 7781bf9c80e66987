package visual

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/glob"
	"blind-review/pkg/internal/config"
)

// MapFile is where a repo lists its pairs.
const MapFile = "design/prototype/critic-map.json"

// maxSide is the most pixels, either way, that the Claude API takes in an image.
const maxSide = 8000

type viewport struct {
	Name   string `json:"name"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
}

var desktop = viewport{"desktop", 1280, 800}

// source is where one side's pixels come from. One field is set.
type source struct{ File, URL string }

func (s source) String() string { return s.File + s.URL }

// pair is a built page and what it is held against.
type pair struct {
	ID, Lens, Route      string
	Paths                []string
	Viewports            []viewport
	Reference, Candidate source

	line int    // of its id in the map
	text string // that line
}

// touches reports whether a change to the file at p calls for the pair to be judged.
func (p *pair) touches(file string) bool {
	switch {
	case len(p.Paths) > 0:
		return slices.ContainsFunc(p.Paths, func(pattern string) bool {
			// Routers name folders like [id], which a glob reads as a choice of letters.
			return glob.Match(pattern, file) || glob.Match(literalBrackets.Replace(pattern), file)
		})
	case p.Route == "":
		return file == p.Candidate.File || file == path.Join(path.Dir(MapFile), p.Candidate.File)
	}
	u, _ := url.Parse(p.Route) // parsed once already
	route := u.Path
	if strings.HasPrefix(u.Fragment, "/") {
		route, _, _ = strings.Cut(u.Fragment, "?")
	}
	return strings.Contains(strings.ToLower(file), strings.ToLower(strings.Trim(route, "/")))
}

var literalBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// parseMap reads the map as editors save it.
func parseMap(data []byte) ([]*pair, error) {
	doc, err := config.Object(data, MapFile)
	if err != nil {
		return nil, err
	}
	pairs, err := readPairs(doc, strings.ReplaceAll(doc.Raw, "\r", ""))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", MapFile, err)
	}
	return pairs, nil
}

func readPairs(doc gjson.Result, text string) (pairs []*pair, err error) {
	top, err := fields(doc, "base_url", "pairs")
	if err != nil {
		return nil, err
	}
	base, err := str(top, "base_url")
	if err == nil && base != "" {
		base, err = address("base_url", base)
	}
	if err != nil {
		return nil, err
	}
	ids, folders := map[string]bool{}, map[string]string{}
	for i, v := range top["pairs"].Array() {
		p, err := readPair(v, base)
		if err != nil {
			return nil, fmt.Errorf("pair %.64s: %w", cmp.Or(p.ID, strconv.Itoa(i+1)), err)
		}
		// Some file systems do not tell upper from lower case.
		if ids[strings.ToLower(p.ID)] {
			return nil, fmt.Errorf("two pairs have the id %q; rename one", p.ID)
		}
		ids[strings.ToLower(p.ID)] = true
		for _, view := range p.Viewports {
			folder := strings.ToLower(p.ID + "-" + view.Name)
			if other, taken := folders[folder]; taken {
				return nil, fmt.Errorf("pair %s: viewport %q would share the folder %s with one of pair %s; rename it", p.ID, view.Name, folder, other)
			}
			folders[folder] = p.ID
		}
		p.line, p.text = 1, "{"
		if at := regexp.MustCompile(`"(?i:id)"\s*:\s*"?` + regexp.QuoteMeta(p.ID) + `["\s,}]`).FindStringIndex(text); at != nil {
			p.line += strings.Count(text[:at[0]], "\n")
			p.text, _, _ = strings.Cut(text[strings.LastIndexByte(text[:at[0]], '\n')+1:], "\n")
		}
		pairs = append(pairs, p)
	}
	return pairs, nil
}

// readPair returns as much of the pair as it could read, even beside an error.
func readPair(v gjson.Result, base string) (*pair, error) {
	p := &pair{}
	f, err := fields(v, "id", "lens", "paths", "viewports", "reference", "candidate")
	if err != nil {
		return p, err
	}
	if p.ID, err = name(f, "id"); err != nil {
		return p, err
	}
	if p.Lens = "ui"; f["lens"].Exists() {
		if p.Lens, err = name(f, "lens"); err != nil {
			return p, err
		}
		p.Lens = strings.TrimSuffix(p.Lens, ".md")
	}
	for _, item := range f["paths"].Array() {
		pattern := windowsSlash.ReplaceAllString(strings.TrimSpace(item.Str), "/$1")
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return p, fmt.Errorf(`paths holds %.80s, which is not a glob; write a string such as "src/pages/**", and close its brackets and braces`, item.Raw)
		}
		if pattern[0] == '!' {
			return p, fmt.Errorf("paths holds %.80s, but a glob cannot leave files out; list only the files that make the page", item.Raw)
		}
		p.Paths = append(p.Paths, pattern)
	}
	for _, item := range f["viewports"].Array() {
		view, err := readViewport(item)
		if err != nil {
			return p, fmt.Errorf("viewport: %w", err)
		}
		p.Viewports = append(p.Viewports, view)
	}
	if p.Viewports == nil {
		p.Viewports = []viewport{desktop}
	}
	if p.Reference, err = readSource(f, "reference", "url"); err != nil {
		return p, err
	}
	if p.Reference.URL != "" {
		if p.Reference, err = referenceAt(p.Reference.URL, base); err != nil {
			return p, err
		}
	}
	if p.Candidate, err = readSource(f, "candidate", "route"); err != nil || p.Candidate.File != "" {
		return p, err
	}
	p.Route = p.Candidate.URL
	p.Candidate.URL, err = routeAt(p.Route, base)
	return p, err
}

// windowsSlash is a backslash that escapes nothing in a glob.
var windowsSlash = regexp.MustCompile(`\\([^\[\]{}]|$)`)

func readViewport(v gjson.Result) (view viewport, err error) {
	f, err := fields(v, "name", "width", "height")
	if err != nil {
		return view, err
	}
	side := func(key string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(f[key].String()), "px"))
		if f[key].Type == gjson.Number && f[key].Num == float64(f[key].Int()) {
			n, err = int(f[key].Int()), nil
		}
		if err != nil || n < 1 || n > maxSide {
			return 0, fmt.Errorf("%s is %.20s; give a whole number of pixels from 1 to %d", key, cmp.Or(f[key].Raw, "missing"), maxSide)
		}
		return n, nil
	}
	var errs [3]error
	view.Name, errs[0] = name(f, "name")
	view.Width, errs[1] = side("width")
	view.Height, errs[2] = side("height")
	return view, cmp.Or(errs[:]...)
}

// readSource reads {"file": ...} or its alternative, which it leaves in URL as written.
func readSource(pair map[string]gjson.Result, key, other string) (s source, err error) {
	if pair[key].IsObject() {
		f, err := fields(pair[key], "file", other)
		if err != nil {
			return s, fmt.Errorf("%s: %w", key, err)
		}
		var errs [2]error
		s.File, errs[0] = str(f, "file")
		s.URL, errs[1] = str(f, other)
		if err := cmp.Or(errs[:]...); err != nil {
			return s, fmt.Errorf("%s: %w", key, err)
		}
	}
	if (s.File == "") == (s.URL == "") {
		return s, fmt.Errorf(`%s must be either {"file": "..."} or {%q: "..."}`, key, other)
	}
	if s.File != "" {
		s.File = path.Clean(strings.ReplaceAll(s.File, `\`, "/"))
	}
	return s, nil
}

func referenceAt(text, base string) (s source, err error) {
	if u, err := url.Parse(text); err == nil && u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") && u.Path != "" {
		return source{File: u.Path}, nil
	}
	if strings.HasPrefix(text, "/") {
		s.URL, err = routeAt(text, base)
	} else {
		s.URL, err = address("url", text)
	}
	return s, err
}

func routeAt(route, base string) (string, error) {
	u, err := url.Parse(route)
	switch {
	case err != nil:
		return "", fmt.Errorf("%.80q is not a route; write one such as /settings", route)
	case u.Scheme != "":
		return address("route", route)
	case base == "":
		return "", fmt.Errorf(`the route %.80q needs a server; add "base_url", such as "http://localhost:3000", or give --base-url to critic add`, route)
	}
	return strings.TrimRight(base, "/") + "/" + strings.TrimLeft(route, "/"), nil
}

// address checks a web address, and gives it the scheme that people leave out.
func address(key, text string) (string, error) {
	full := text
	if !strings.Contains(full, "://") {
		full = "http://" + full
	}
	if u, err := url.Parse(full); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%s cannot be %.80q; give an http or https address, such as http://localhost:3000", key, text)
	}
	return full, nil
}

// fields returns an object's values by their keys in lower case, without nulls and remarks.
func fields(v gjson.Result, known ...string) (map[string]gjson.Result, error) {
	if !v.IsObject() {
		return nil, fmt.Errorf("%.40s is not an object; write one in { } with the keys %s", v.Raw, strings.Join(known, ", "))
	}
	f := map[string]gjson.Result{}
	for k, value := range v.ForEach {
		key := strings.ToLower(strings.TrimSpace(k.Str))
		switch {
		case strings.IndexAny(key, "$_/") == 0 || key == "description" || key == "comment":
		case !slices.Contains(known, key):
			distance := func(s string) int { return levenshtein.ComputeDistance(key[:min(len(key), 60)], s) }
			nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
			return nil, fmt.Errorf("unknown key %.60q; did you mean %q? The keys here are %s", k.Str, nearest, strings.Join(known, ", "))
		case f[key].Exists():
			return nil, fmt.Errorf("%q is given twice; keep one", key)
		case value.Type != gjson.Null:
			f[key] = value
		}
	}
	return f, nil
}

func str(f map[string]gjson.Result, key string) (string, error) {
	if f[key].Exists() && f[key].Type != gjson.String {
		return "", fmt.Errorf("%s cannot be %.40s; write a string", key, f[key].Raw)
	}
	return strings.TrimSpace(f[key].Str), nil
}

var folderName = regexp.MustCompile(`^[\pL\pN]([\pL\pM\pN ._-]*[\pL\pM\pN_])?$`)

// name reads a value that becomes part of a file's name.
func name(f map[string]gjson.Result, key string) (string, error) {
	text := strings.TrimSpace(f[key].String())
	if text == "" {
		return "", errors.New(key + " is missing; give it a short name")
	}
	if f[key].IsBool() || len(text) > 64 || !folderName.MatchString(text) {
		return "", fmt.Errorf("%s cannot be %.80q, as it names a folder; use up to 64 letters and digits, with spaces, . _ or - between them", key, text)
	}
	return text, nil
}
