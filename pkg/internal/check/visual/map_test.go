package visual

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"blind-review/pkg/internal/testkit/repotest"
)

func onePair(fields string) string {
	return `{"base_url": "http://localhost:3000", "pairs": [{` + fields + `}]}`
}

const sides = `"reference": {"file": "d.html"}, "candidate": {"route": "/x"}`

func TestMapAsPeopleSaveIt(t *testing.T) {
	const plain = `{"base_url": "http://localhost:3000",
"pairs": [{"id": "home", "lens": "ui", "paths": ["src/home/**"], "viewports": [{"name": "phone", "width": 390, "height": 844}],
  "reference": {"file": "design/home.html"}, "candidate": {"route": "/home"}}]}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	with := func(swaps ...string) string { return strings.NewReplacer(swaps...).Replace(plain) }
	for _, text := range []string{
		plain, utf16, "\ufeff" + with("\n", "\r\n"),
		with(`"id"`, `"ID"`, `"pairs"`, `"$schema": "x", "_note": 1, "Pairs"`),
		with(`["src/home/**"]`, `"src\\home\\**"`, "design/home.html", `.\\design\\home.html`),
		with("390", `"390px"`, "844", "844.0"),
		with(`"lens": "ui"`, `"lens": null`, "http://localhost:3000", "localhost:3000/"),
	} {
		pairs, err := parseMap([]byte(text))
		if err != nil {
			t.Errorf("%v in %s", err, text)
			continue
		}
		p := pairs[0]
		if got, want := fmt.Sprintln(p.ID, p.Lens, p.Paths, p.Viewports, p.Reference, p.Candidate, p.line),
			"home ui [src/home/**] [{phone 390 844}] design/home.html http://localhost:3000/home 2\n"; got != want {
			t.Errorf("got %q from %s", got, text)
		}
	}
}

func TestBadMaps(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"pairs\": [,]}":  "line 2",
		`[]`:                  "one JSON object",
		`{"pair": []}`:        `did you mean "pairs"`,
		`{"pairs": ["home"]}`: "not an object",
		`{"base_url": "file:///etc", "pairs": []}`: "http or https",
		`{"pairs": [{"id": "a", ` + sides + `}]}`:  "needs a server",
		onePair(sides):                                                                                                              "id is missing",
		onePair(`"id": "../up", ` + sides):                                                                                          "names a folder",
		onePair(`"id": "a", "id": "b", ` + sides):                                                                                   "given twice",
		onePair(`"id": "a", "lens": "../../x", ` + sides):                                                                           "names a folder",
		onePair(`"id": "a", "paths": ["src/{a"], ` + sides):                                                                         "not a glob",
		onePair(`"id": "a", "paths": ["src/**", "!src/*.md"], ` + sides):                                                            "cannot leave files out",
		onePair(`"id": "a", "paths": [3], ` + sides):                                                                                "not a glob",
		onePair(`"id": "a", ` + sides + `}, {"id": "A", ` + sides):                                                                  "two pairs",
		onePair(`"id": "a", "reference": "d.html", "candidate": {"route": "/"}`):                                                    "reference must be either",
		onePair(`"id": "a", "reference": {"file": "d.html", "url": "x"}, "candidate": {"route": "/"}`):                              "reference must be either",
		onePair(`"id": "a", "reference": {"url": "javascript:1+1"}, "candidate": {"route": "/"}`):                                   "http or https",
		onePair(`"id": "a", "reference": {"file": "d.html"}, "candidate": {"route": "file:///x"}`):                                  "http or https",
		onePair(`"id": "a", "viewports": [{"name": "a/b", "width": 1, "height": 1}], ` + sides):                                     "names a folder",
		onePair(`"id": "a", "viewports": [{"name": "b", "width": 0, "height": 1}], ` + sides):                                       "width is 0",
		onePair(`"id": "a", "viewports": [{"name": "b", "width": 9, "height": 1e9}], ` + sides):                                     "height is 1e9",
		onePair(`"id": "a", "viewports": [{"name": "b-desktop", "width": 9, "height": 9}], ` + sides + `}, {"id": "a-b", ` + sides): "share the folder",
	} {
		if _, err := parseMap([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), MapFile) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTouches(t *testing.T) {
	for _, c := range []struct {
		pair    pair
		yes, no string
	}{
		{pair{Paths: []string{"src/**/*.{css,tsx}"}, Route: "/home"}, "src/a/b.css", "home.go"},
		{pair{Paths: []string{"*.md"}}, "docs/guide.md", "docs/guide.go"},
		{pair{Paths: []string{"app/[id]/**"}}, "app/[id]/page.tsx", "app/new/page.tsx"},
		{pair{Route: "/settings/?tab=2"}, "src/Settings.tsx", "src/tab.tsx"},
		{pair{Route: "/admin/users"}, "app/admin/users/page.tsx", "app/users/page.tsx"},
		{pair{Route: "/#/cart"}, "src/cart.vue", "src/home.vue"},
		{pair{Candidate: source{File: "site/a.html"}}, "site/a.html", "site/b.html"},
	} {
		if !c.pair.touches(c.yes) || c.pair.touches(c.no) {
			t.Errorf("%+v should be touched by %s, and not by %s", c.pair, c.yes, c.no)
		}
	}
}

func TestMapStaysInBounds(t *testing.T) {
	t.Parallel()
	w := project(t, ".ssh/page.html", "x", "design/home.jpg", "x", ".blind-review.json", `{"visual_allow": ["/", "outside.test"]}`)
	w.Write("site/home.png", picture(9), "../designs/home.png", picture(8))
	w.Sh("ln -s ../../designs/home.png design/link.png")
	point := func(reference string) {
		w.Write(MapFile, strings.Replace(pngMap, `{"file": "design/home.png"}`, reference, 1))
	}
	for reference, want := range map[string]string{
		`{"url": "http://outside.test/"}`:                         "not loopback",
		`{"url": "http://localhost@outside.test/"}`:               "not loopback",
		`{"url": "http://127.0.0.1.outside.test/"}`:               "not loopback",
		`{"url": "file://` + w.Path("../designs/home.png") + `"}`: "outside the repo",
		`{"file": "` + w.Path("../designs/home.png") + `"}`:       "outside the repo",
		`{"file": "../designs/home.png"}`:                         "outside the repo",
		`{"file": "design/link.png"}`:                             "outside the repo",
		`{"file": ".ssh/page.html"}`:                              "may hold secrets",
		`{"file": "design/home.jpg"}`:                             "neither an HTML page nor a PNG",
		`{"file": "design/gone.png"}`:                             "is not a file",
	} {
		point(reference)
		expect(w, critique(), 2, want, "!VISUAL_")
	}
	wantCalls(w, 0)
	if len(matching(w.Base, "bin/*.started")) > 0 {
		t.Error("the browser was started")
	}
	point(`{"file": "design/link.png"}`)
	w.Must(w.CLI("config", "set", "visual_allow", w.Path("../designs")))
	expect(w, critique(), 0, "VISUAL_PASS")
}

func TestAddStaysInBounds(t *testing.T) {
	t.Parallel()
	w := project(t)
	expect(w, []string{"critic", "add", "--reference", "design/home.png", "x", "--route", "http://outside.test/x"}, 2, "not loopback")
	if w.Read(MapFile) != pngMap {
		t.Error("the map was changed")
	}
}

func TestAddReadsPathsAsTyped(t *testing.T) {
	t.Parallel()
	w := project(t, "web/src/app.css", "", "lib/a.css", "")
	for _, c := range []struct{ dir, file, paths, want string }{
		{".", "dist/a.html", "src/**, lib/*.{css,tsx},*.md,", "dist/a.html [src/** lib/*.{css,tsx} *.md]"},
		{"web", "dist/a.html", "src/**,*.css,.,../lib/**,../app.css", "web/dist/a.html [/web/src/** /web/**/*.css /web/** /lib/** /app.css]"},
		{"web", "web/a.html", "/lib", "web/web/a.html [/web/lib]"},
		{"web/src", "../a.html", w.Path("lib") + "/**", "web/a.html [/lib/**]"},
	} {
		w.Write(MapFile, "{}")
		w.Sh(fmt.Sprintf("cd %s && '%s/blind-review' critic add a --reference '%s' --file '%s' --paths '%s'", c.dir, repotest.Bin(t), w.Path("design/home.png"), c.file, c.paths))
		pairs, err := parseMap([]byte(w.Read(MapFile)))
		check(t, err)
		if got := fmt.Sprint(pairs[0].Candidate, pairs[0].Paths); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
