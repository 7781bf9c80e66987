package visual

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
	top := readObject(doc, "base_url", "pairs")
	base := top.text("base_url")
	if base != "" {
		base = top.address("base_url", base)
	}
	if top.err != nil {
		return nil, top.err
	}
	ids, folders := map[string]bool{}, map[string]string{}
	for i, v := range top.fields["pairs"].Array() {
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
	o := readObject(v, "id", "lens", "paths", "viewports", "reference", "candidate")
	p := &pair{ID: o.name("id"), Lens: "ui"}
	if o.fields["lens"].Exists() {
		p.Lens = strings.TrimSuffix(o.name("lens"), ".md")
	}
	for _, item := range o.fields["paths"].Array() {
		pattern := windowsSlash.ReplaceAllString(strings.TrimSpace(item.Str), "/$1")
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			o.fail(`paths holds %.80s, which is not a glob; write a string such as "src/pages/**", and close its brackets and braces`, item.Raw)
		} else if pattern[0] == '!' {
			o.fail("paths holds %.80s, but a glob cannot leave files out; list only the files that make the page", item.Raw)
		}
		p.Paths = append(p.Paths, pattern)
	}
	for _, item := range o.fields["viewports"].Array() {
		view := readObject(item, "name", "width", "height")
		p.Viewports = append(p.Viewports, viewport{view.name("name"), view.pixels("width"), view.pixels("height")})
		if view.err != nil {
			o.fail("viewport: %w", view.err)
		}
	}
	if p.Viewports == nil {
		p.Viewports = []viewport{desktop}
	}
	p.Reference = o.source("reference", "url")
	if p.Reference.URL != "" {
		p.Reference = o.referenceAt(p.Reference.URL, base)
	}
	p.Candidate = o.source("candidate", "route")
	p.Route = p.Candidate.URL
	if p.Route != "" {
		p.Candidate.URL = o.routeAt(p.Route, base)
	}
	return p, o.err
}

// windowsSlash is a backslash that escapes nothing in a glob.
var windowsSlash = regexp.MustCompile(`\\([^\[\]{}]|$)`)

// object is one JSON object of the map, and the first fault that was found in it.
type object struct {
	fields map[string]gjson.Result // by key in lower case, without nulls and remarks
	err    error
}

func (o *object) fail(format string, args ...any) { o.err = cmp.Or(o.err, fmt.Errorf(format, args...)) }

func readObject(v gjson.Result, known ...string) *object {
	o := &object{fields: map[string]gjson.Result{}}
	if !v.IsObject() {
		o.fail("%.40s is not an object; write one in { } with the keys %s", v.Raw, strings.Join(known, ", "))
	}
	for k, value := range v.ForEach {
		key := strings.ToLower(strings.TrimSpace(k.Str))
		switch {
		case strings.IndexAny(key, "$_/") == 0 || key == "description" || key == "comment":
		case !slices.Contains(known, key):
			o.fail("unknown key %.60q; did you mean %q? The keys here are %s", k.Str, config.Nearest(key, known), strings.Join(known, ", "))
		case o.fields[key].Exists():
			o.fail("%q is given twice; keep one", key)
		case value.Type != gjson.Null:
			o.fields[key] = value
		}
	}
	return o
}

func (o *object) text(key string) string {
	v := o.fields[key]
	if v.Exists() && v.Type != gjson.String {
		o.fail("%s cannot be %.40s; write a string", key, v.Raw)
	}
	return strings.TrimSpace(v.Str)
}

var folderName = regexp.MustCompile(`^[\pL\pN]([\pL\pM\pN ._-]*[\pL\pM\pN_])?$`)

// name reads a value that becomes part of a file's name.
func (o *object) name(key string) string {
	text := strings.TrimSpace(o.fields[key].String())
	switch {
	case text == "":
		o.fail("%s is missing; give it a short name", key)
	case o.fields[key].IsBool() || len(text) > 64 || !folderName.MatchString(text):
		o.fail("%s cannot be %.80q, as it names a folder; use up to 64 letters and digits, with spaces, . _ or - between them", key, text)
		return ""
	}
	return text
}

func (o *object) pixels(key string) int {
	n, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(o.fields[key].String()), "px"), 64)
	if err != nil || n < 1 || n > maxSide || n != math.Trunc(n) {
		o.fail("%s is %.20s; give a whole number of pixels from 1 to %d", key, cmp.Or(o.fields[key].Raw, "missing"), maxSide)
	}
	return int(n)
}

// source reads {"file": ...} or its alternative, which it leaves in URL as written.
func (o *object) source(key, other string) source {
	side := readObject(o.fields[key], "file", other)
	s := source{side.text("file"), side.text(other)}
	if side.err != nil && o.fields[key].IsObject() {
		o.fail("%s: %w", key, side.err)
	}
	if (s.File == "") == (s.URL == "") {
		o.fail(`%s must be either {"file": "..."} or {%q: "..."}`, key, other)
	}
	if s.File != "" {
		s.File = path.Clean(strings.ReplaceAll(s.File, `\`, "/"))
	}
	return s
}

func (o *object) referenceAt(text, base string) source {
	if u, err := url.Parse(text); err == nil && u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") && u.Path != "" {
		return source{File: u.Path}
	}
	if strings.HasPrefix(text, "/") {
		return source{URL: o.routeAt(text, base)}
	}
	return source{URL: o.address("url", text)}
}

func (o *object) routeAt(route, base string) string {
	switch u, err := url.Parse(route); {
	case err != nil:
		o.fail("%.80q is not a route; write one such as /settings", route)
	case u.Scheme != "":
		return o.address("route", route)
	case base == "":
		o.fail(`the route %.80q needs a server; add "base_url", such as "http://localhost:3000", or give --base-url to critic add`, route)
	}
	return strings.TrimRight(base, "/") + "/" + strings.TrimLeft(route, "/")
}

// address checks a web address, and gives it the scheme that people leave out.
func (o *object) address(key, text string) string {
	full := text
	if !strings.Contains(full, "://") {
		full = "http://" + full
	}
	if u, err := url.Parse(full); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		o.fail("%s cannot be %.80q; give an http or https address, such as http://localhost:3000", key, text)
	}
	return full
}
