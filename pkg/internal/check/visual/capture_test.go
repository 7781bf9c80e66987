package visual

import (
	"context"
	"fmt"
	"image/color"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"

	"blind-review/pkg/internal/testkit/repotest"
)

// serve starts a site on loopback, with a page for each path.
func serve(t *testing.T, pages map[string]string) (*httptest.Server, *http.ServeMux) {
	mux := http.NewServeMux()
	for path, page := range pages {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, page)
		})
	}
	site := httptest.NewServer(mux)
	t.Cleanup(func() { site.CloseClientConnections(); site.Close() })
	return site, mux
}

func TestRoundsOfAServedSite(t *testing.T) {
	t.Parallel()
	program := chromium(t)
	w := project(t, "design/prototype/home.html", webPage(8))
	site := httptest.NewServer(http.FileServer(http.Dir(w.Path("site"))))
	defer site.Close()
	w.Set("BLIND_REVIEW_BROWSER=" + program)
	w.Write(MapFile, fmt.Sprintf(`{"base_url": %q, "pairs": [{"id": "home", "lens": "ui", "paths": ["site/**"],
		"reference": {"file": "design/prototype/home.html"}, "candidate": {"route": "/"}}]}`, site.URL))

	w.Write("site/index.html", webPage(4))
	expect(w, critique(), 1, "VISUAL_NEEDS_WORK:home (round 1, scored 4 against the reference's 8)", "desktop 1280×800", "!Note:")
	w.Write("site/index.html", webPage(4.2))
	expect(w, critique(), 0, "VISUAL_PASS", "plateau", "advisory, spacing")
	w.Write("site/index.html", webPage(8))
	expect(w, critique(), 0, "VISUAL_PASS", "round 3: a tie")
	if sent := wantCalls(w, 6); len(sent[0].Images) != 2 {
		t.Fatalf("%d images", len(sent[0].Images))
	}
	if last := stateFiles(w, "round-3/home-desktop/?.png"); w.Read(last[0]) != w.Read(last[1]) {
		t.Error("one page, served and from a file, gave two pictures")
	}
	site.Close()
	expect(w, critique(), 0, "not rerun")
	w.Write("site/index.html", webPage(9))
	expect(w, critique(), 3, "is down", "start it", "!VISUAL_")
	wantCalls(w, 0)
}

func TestEachViewportIsJudged(t *testing.T) {
	t.Parallel()
	program := chromium(t)
	w := project(t, "design/home.html", webPage(8)+`<link rel=stylesheet href=theme.css>`, "design/theme.css", "",
		MapFile, `{"pairs": [{"id": "home", "reference": {"file": "design/home.html"}, "candidate": {"file": "home.html"},
			"viewports": [{"name": "wide", "width": 600, "height": 200}, {"name": "phone", "width": 300, "height": 200}]}]}`)
	w.Set("BLIND_REVIEW_BROWSER=" + program)
	w.Write("home.html", webPage(9)+`<style>@media (max-width: 400px){body{background:rgb(30,200,200)!important}}</style>`)
	expect(w, critique(), 1, "round 1, scored 3", "wide 600×200: candidate 9", "phone 300×200: candidate 3")
	wantCalls(w, 4)
	w.Write("design/theme.css", "h1{color:navy}") // a part of the reference
	expect(w, critique(), 1, "round 1, scored 3")
}

func TestAServedReferenceThatChangesRestartsTheRounds(t *testing.T) {
	t.Parallel()
	program := chromium(t)
	w := project(t)
	site := httptest.NewServer(http.FileServer(http.Dir(w.Path("../mockups"))))
	defer site.Close()
	w.Set("BLIND_REVIEW_BROWSER=" + program)
	w.Write(MapFile, strings.Replace(pngMap, `{"file": "design/home.png"}`, `{"url": "`+site.URL+`"}`, 1), "site/home.png", picture(4))
	for _, step := range [][2]string{{webPage(8) + "9:41", "round 1"}, {webPage(9), "round 1"}, {webPage(9) + "9:42", "round 2"}} {
		w.Write("../mockups/index.html", step[0])
		repotest.Contains(t, w.CLI(critique()...).Stdout, step[1], "40×30 and the reference 1280×800")
	}
}

var small = viewport{"small", 320, 200}

func TestCapture(t *testing.T) {
	t.Parallel()
	program := chromium(t)
	w := repotest.New(t)
	policy := access.NewPolicy(t.Context(), &change.Change{Root: w.Dir}, nil)
	b := newBrowser(t.Context(), program, newBounds(t.Context(), w.Dir, policy, &config.Config{VisualAllow: []string{"allowed.test"}}))
	t.Cleanup(func() { b.close() })

	// Both names stand for a second server on loopback, so nothing here could reach another machine.
	var strays atomic.Int32
	other, _ := serve(t, map[string]string{"/": webPage(6)})
	b.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			if address != "allowed.test:80" {
				strays.Add(1)
			}
			address = other.Listener.Addr().String()
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	t.Cleanup(func() {
		if n := strays.Load(); n > 0 {
			t.Errorf("%d connections were made out of bounds", n)
		}
	})

	// No proxy carries UDP, so none at all may be sent.
	stun, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	defer stun.Close()
	go func() {
		if _, _, err := stun.ReadFrom(make([]byte, 1500)); err == nil {
			strays.Add(1)
		}
	}()
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()

	const cover = `style="position:fixed;inset:0;width:100%;height:100%;border:0"`
	w.Write("../private/page.html", webPage(1), "../private/style.css", "body{background:red!important}", ".env", "TOKEN=1",
		"web/style.css", "body{background:rgb(70,200,200)}", "web/app.js", `document.body.append("drawn")`,
		"web/my page #1.html", `<link rel=stylesheet href=/style.css><script type=module src=../web/app.js></script><body>`,
		"web/prying.html", webPage(5)+`<link rel=stylesheet href=link.css><iframe src=/.env></iframe><iframe src=../../private/page.html></iframe>`,
		"web/local.html", webPage(5)+`<link rel=stylesheet href="file://`+w.Path("../private/style.css")+`">`+
			`<script>location = "file://`+w.Path("../private/page.html")+`"</script><iframe `+cover+` src="file://`+w.Path("../private/page.html")+`"></iframe>`)
	w.Sh("ln -s ../../private/style.css web/link.css")
	site, mux := serve(t, map[string]string{
		"/moving": `<style>@keyframes in{from{background:red}to{background:rgb(70,200,200)}} @keyframes spin{to{rotate:1turn}}
			body{animation:in 99s forwards} h1{animation:spin 1s infinite}</style><h1>Hello</h1><input autofocus>`,
		"/late": `<body><p>Loading<script>alert("hi"); new EventSource("/stream");
			fetch("/slow").then(() => document.body.style.background = "rgb(70,200,200)")</script>`,
		"/font": `<style>@font-face{font-family:F;src:url(/slow)}</style><body style="font-family:F">Text
			<script>document.fonts.onloadingerror = () => document.body.style.background = "rgb(70,200,200)"</script>`,
		"/narrow":     `<style>@media (width: 320px) and (height: 200px){body{background:rgb(70,200,200)}}</style>Text`,
		"/hung-image": webPage(7) + `<img src=/stream>`,
		"/hung-style": `<link rel=stylesheet href=/stream>` + webPage(7),
		"/hung-frame": webPage(7) + `<iframe src=/stream></iframe>`,
		"/throws":     webPage(7) + `<script>null.price</script>`,
		"/rejects":    webPage(7) + `<script>Promise.reject("no stock")</script>`,
		"/blank":      `<div id=root></div><script src=/gone.js></script>`,
		"/overlay":    webPage(7) + `<vite-error-overlay>Syntax error</vite-error-overlay>`,
		"/leave":      webPage(7) + `<script>onload = () => location = "https://outside.test/"</script>`,
		"/parts": webPage(7) + `<link rel=stylesheet href=http://css.outside.test/a.css><img src=/away><iframe src=https://frame.outside.test></iframe>
			<script>new WebSocket("ws://outside.test/"); navigator.sendBeacon("http://outside.test/", "x");
			const call = new RTCPeerConnection({iceServers: [{urls: "stun:` + stun.LocalAddr().String() + `"}]});
			call.createDataChannel("x"); call.setLocalDescription(); fetch("/slow");
			new Worker(URL.createObjectURL(new Blob(['fetch("http://outside.test/")'])))</script>`,
	})
	mux.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) })
	mux.HandleFunc("/stream", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		_, _ = io.WriteString(w, `{"error": "no such page"}`)
	})
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "oops", http.StatusInternalServerError) })
	for path, to := range map[string]string{
		"/away": "http://outside.test/", "/allowed": "http://allowed.test/in", "/tls": untrusted.URL, "/to-file": "file://" + w.Path("../private/page.html"),
	} {
		mux.Handle(path, http.RedirectHandler(to, http.StatusFound))
	}

	var wg sync.WaitGroup
	for _, c := range []struct {
		page string
		red  uint8    // of the first pixel; zero if the capture must fail
		says []string // in the notes or the error; nil for nothing at all
	}{
		{"/blank", 0, []string{"blank page", "gone.js"}},
		{"/hung-image", 70, []string{"still loading"}},
		{"/hung-style", 70, []string{"still loading", "/stream"}},
		{"/hung-frame", 70, []string{"still loading"}},
		{"/moving", 70, nil},
		{"/late", 70, nil},
		{"/font", 70, nil},
		{"/narrow", 70, nil},
		{"web/my page #1.html", 70, nil},
		{"/throws", 70, []string{"uncaught exception (TypeError", "price"}},
		{"/rejects", 70, []string{"uncaught exception", "no stock"}},
		{"/json", 0, []string{"error page", "JSON"}},
		{"/missing", 0, []string{"error page (HTTP 404)"}},
		{"/broken", 0, []string{"error page (HTTP 500)"}},
		{"/overlay", 0, []string{"error page", "vite-error-overlay"}},
		{"/away", 0, []string{"outside.test is not loopback", "visual_allow"}},
		{"/leave", 0, []string{"outside.test is not loopback"}},
		{"/to-file", 0, []string{"ERR_UNSAFE_REDIRECT"}},
		{"/tls", 0, []string{"ERR_CERT_AUTHORITY_INVALID"}},
		{"/allowed", 60, []string{"redirected to http://allowed.test/in"}},
		{"/parts", 70, []string{"css.outside.test", "not loopback", "visual_allow"}},
		{"web/prying.html", 50, []string{".env", "link.css", "private/page.html"}},
		{"web/local.html", 50, []string{}},
	} {
		wg.Go(func() {
			s := source{File: c.page}
			if c.page[0] == '/' {
				s = source{URL: strings.Replace(site.URL, "127.0.0.1", "localhost", 1) + c.page}
			}
			got, err := b.take(t.Context(), s, small, pageLimit)
			if (err != nil) != (c.red == 0) {
				t.Errorf("%s: the error is %v", c.page, err)
				return
			}
			if err != nil {
				repotest.Contains(t, err.Error(), c.says...)
				return
			}
			if first := got.pixels.RGBAAt(0, 0); first != (color.RGBA{c.red, 200, 200, 255}) || got.pixels.Rect.Dx() != 320 || got.pixels.Rect.Dy() != max(200, got.height) {
				t.Errorf("%s: the first pixel of %v is %v", c.page, got.pixels.Rect, first)
			}
			if repotest.Contains(t, strings.Join(got.notes, "\n"), c.says...); c.says == nil && got.notes != nil {
				t.Errorf("%s: %q", c.page, got.notes)
			}
		})
	}
	wg.Wait()
}

func TestNoBrowserOutlivesARun(t *testing.T) {
	t.Parallel()
	program := chromium(t)
	if _, err := os.Stat("/proc/self/cmdline"); err != nil {
		t.Skip("needs /proc to find the browser's processes")
	}
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		asked := make(chan bool, 9)
		site, mux := serve(t, map[string]string{"/{$}": `<script>navigator.sendBeacon("/ready"); for (;;);</script>`})
		mux.HandleFunc("/ready", func(http.ResponseWriter, *http.Request) { asked <- true })
		w := project(t, MapFile, strings.Replace(pngMap, `{"file": "site/home.png"}`, `{"route": "`+site.URL+`"}`, 1))
		w.Write("site/a.css", "", "../tmp/keep", "")
		w.Set("BLIND_REVIEW_BROWSER="+program, "TMPDIR="+w.Path("../tmp"))
		// Every process of the browser names its profile, which is under this world's TMPDIR.
		alive := func() (n int) {
			for _, file := range matching("/proc/[0-9]*/cmdline") {
				if strings.Contains(w.Read(file), w.Base+"/") {
					n++
				}
			}
			return n
		}
		cmd := w.Command("", filepath.Join(repotest.Bin(t), "blind-review"), "critic", "run")
		check(t, cmd.Start())
		select {
		case <-asked:
		case <-time.After(2 * time.Minute):
			t.Error("the page was never opened")
		}
		if alive() == 0 {
			t.Error("the browser's processes cannot be seen")
		}
		check(t, cmd.Process.Signal(signal))
		_ = cmd.Wait()
		for deadline := time.Now().Add(time.Minute); alive() > 0; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%d processes outlived %v", alive(), signal)
			}
		}
	}
}
