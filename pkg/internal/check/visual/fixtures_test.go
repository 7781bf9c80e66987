package visual

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

var redraw = flag.Bool("redraw", false, "draw the ui lens's fixtures again from testdata/screen.html")

// Fonts differ between machines, so the images are committed, and drawn only when asked.
func TestRedrawFixtures(t *testing.T) {
	if !*redraw {
		t.Skip("run with -redraw to replace the fixtures")
	}
	site := httptest.NewServer(http.FileServer(http.Dir("testdata")))
	defer site.Close()
	b := newBrowser(t.Context(), "", &bounds{})
	defer func() { b.close() }()
	images := map[string]string{"identical/same.png": ""}
	for _, fault := range []string{"hierarchy", "spacing", "states", "density"} {
		images[fault+"/better.png"], images[fault+"/worse.png"] = "", fault
	}
	for name, fault := range images {
		s, err := b.take(t.Context(), source{URL: site.URL + "/screen.html#" + fault}, viewport{Width: 720, Height: 500}, 500)
		check(t, err)
		data, err := encode(s.pixels, name)
		check(t, err)
		file := filepath.Join("lenses", "ui", name)
		check(t, os.MkdirAll(filepath.Dir(file), 0o755))
		check(t, os.WriteFile(file, data, 0o644))
	}
}
