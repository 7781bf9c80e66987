package visual

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"image"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"blind-review/pkg/internal/base/inert"
)

const (
	captureLimit = 60 * time.Second
	steadyLimit  = 8 * time.Second // for a page that never stops fetching or moving
	quietFor     = 300 * time.Millisecond
)

//go:embed still.js
var stillScript string

// shot is one side at one viewport.
type shot struct {
	pixels *image.RGBA
	height int      // of the whole page or PNG, of which the pixels may be only the top
	files  []string // on disk, that went into it
	notes  []string // ways in which it may not be what a visitor sees
}

// take returns a PNG's pixels, or a page's down to the given height. Only a page starts the browser.
func (b *browser) take(ctx context.Context, s source, view viewport, limit int) (*shot, error) {
	if s.File != "" {
		real, _, err := b.bounds.open(b.bounds.locate(s.File))
		if err != nil {
			return nil, err
		}
		data, err := readPlain(real)
		if err != nil {
			return nil, fmt.Errorf("%w; build it, or correct the map", err)
		}
		if isPNG(s.File) {
			pixels, err := decode(data, s.File)
			if err != nil {
				return nil, err
			}
			return &shot{pixels: pixels, height: pixels.Rect.Dy(), files: []string{real}}, nil
		}
	}
	b.slots <- struct{}{}
	defer func() { <-b.slots }()
	first, err := b.start()
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	limited, cancel := context.WithTimeoutCause(first, captureLimit,
		fmt.Errorf("%s did not finish loading in %s; open it in a browser to see what it waits for", s, captureLimit))
	defer cancel()
	taken, err := b.capture(limited, s, view, limit)
	if err != nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		err = context.Cause(limited)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return taken, nil
}

func (b *browser) capture(ctx context.Context, s source, view viewport, limit int) (*shot, error) {
	p, address, err := listen(ctx, b.bounds, b.dial, s)
	if err != nil {
		return nil, err
	}
	// A context of its own shares no cookie, cache or storage with the other side.
	tab, closeTab := chromedp.NewContext(ctx, chromedp.WithNewBrowserContext(func(c *target.CreateBrowserContextParams) {
		c.ProxyServer, c.ProxyBypassList = "http://"+p.addr, proxyEverything
	}))
	defer closeTab()
	v := &visit{proxy: p, frame: frame{view: view, limit: limit}, requests: map[network.RequestID]*request{}}
	if err := v.prepare(tab, view); err != nil {
		return nil, fmt.Errorf("the browser could not open a page (%w); try again, or name another with `blind-review config set browser PATH`", err)
	}
	var png []byte
	var notes []string
	// chromedp.Navigate would wait for the load event, which one hanging request holds back.
	went, err := chromedp.Call(tab, page.Navigate, page.NavigateParams{URL: address})
	if err == nil && went.ErrorText != "" {
		err = errors.New(went.ErrorText)
	}
	if err == nil {
		png, notes, err = v.photograph(tab)
	}
	if err != nil {
		err = fmt.Errorf("%s could not be captured (%s); open it in a browser to see why", s, inert.Line(err.Error(), 160))
	}
	if err := cmp.Or(v.failure(), err); err != nil {
		return nil, err
	}
	pixels, err := decode(png, s.String())
	if err != nil {
		return nil, err
	}
	notes = append(notes, v.notes(address)...)
	if isBlank(pixels) {
		return nil, errors.New(strings.Join(append([]string{s.String() + " is a blank page; open it in a browser and look for errors in the console"}, notes...), ". It "))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return &shot{pixels, v.frame.height, slices.Clone(p.served), notes}, nil
}

// visit is what one tab has asked for, and what became of it.
type visit struct {
	proxy *proxy
	frame frame

	mu       sync.Mutex
	requests map[network.RequestID]*request
	document *request // the last that the top frame asked for
	loading  bool     // the top frame, with all that its load event waits for
	active   time.Time
	overlay  string
	thrown   string // the first exception that the page did not catch
}

type request struct {
	url    *url.URL
	kind   network.ResourceType
	status int64
	mime   string
	failed string
	done   bool
}

func (v *visit) prepare(tab context.Context, view viewport) error {
	if err := chromedp.Do(tab, chromedp.EmulateViewport(int64(view.Width), int64(view.Height))); err != nil {
		return err
	}
	c := chromedp.FromContext(tab)
	_, mediaErr := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-reduced-motion", Value: "reduce"}, {Name: "prefers-color-scheme", Value: "light"},
	}})
	// Otherwise only one of several tabs would draw its focus ring.
	_, focusErr := chromedp.Call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	_, downloadErr := chromedp.CallBrowser(tab, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: c.BrowserContextID,
	})
	top := cdp.FrameID(c.Target.TargetID)
	return cmp.Or(mediaErr, focusErr, downloadErr, chromedp.Listen(tab, func(event any) {
		if _, ok := event.(*page.EventJavascriptDialogOpening); ok {
			go func() { _, _ = chromedp.Call(tab, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{}) }()
		}
		v.observe(event, top)
	}))
}

func (v *visit) observe(event any, top cdp.FrameID) {
	v.mu.Lock()
	defer v.mu.Unlock()
	known := func(id network.RequestID) *request {
		v.active = time.Now()
		return cmp.Or(v.requests[id], &request{})
	}
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		thrown := cmp.Or(e.ExceptionDetails.Exception, &runtime.RemoteObject{})
		message, _, _ := strings.Cut(cmp.Or(thrown.Description, string(thrown.Value)), "\n")
		v.thrown = cmp.Or(v.thrown, message, e.ExceptionDetails.Text)
	case *page.EventFrameStartedLoading:
		v.loading = v.loading || e.FrameID == top
	case *page.EventFrameStoppedLoading:
		v.loading = v.loading && e.FrameID != top
	case *network.EventRequestWillBeSent:
		u, err := url.Parse(e.Request.URL)
		if err != nil || u.Scheme == "data" || u.Scheme == "blob" || u.Scheme == "chrome-error" {
			return
		}
		r := &request{url: u, kind: e.Type}
		if e.Type == network.ResourceTypeDocument && e.FrameID == top {
			v.document, v.thrown = r, ""
			clear(v.requests)
		}
		// A stream never ends, and the end of a frame's or worker's request may be told to it alone.
		r.done = e.Type == network.ResourceTypeEventSource || e.Type == network.ResourceTypeMedia || e.LoaderID == "" ||
			e.Type == network.ResourceTypeDocument && e.FrameID != top
		v.requests[e.RequestID], v.active = r, time.Now()
	case *network.EventResponseReceived:
		r := known(e.RequestID)
		r.status, r.mime = e.Response.Status, e.Response.MimeType
	case *network.EventLoadingFinished:
		known(e.RequestID).done = true
	case *network.EventLoadingFailed:
		r := known(e.RequestID)
		// A style sheet or script of the wrong type is given up before its response is told of.
		r.done = true
		if !e.Canceled || r.kind == network.ResourceTypeStylesheet || r.kind == network.ResourceTypeScript {
			r.failed = cmp.Or(e.ErrorText, "blocked")
		}
	}
}

func (v *visit) quiet() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, r := range v.requests {
		if !r.done {
			return false
		}
	}
	return !v.loading && time.Since(v.active) >= quietFor
}

// stopLoading gives up on a page's missing parts, since a style sheet or script that hangs lets
// nothing be drawn. It reports whether the page was still loading.
func (v *visit) stopLoading(tab context.Context) bool {
	v.mu.Lock()
	loading := v.loading
	v.mu.Unlock()
	if loading {
		_, _ = chromedp.Call(tab, page.StopLoading, cdp.Empty{}) // if the tab is gone, the next step says so
	}
	return loading
}

// photograph stills the page until the network is quiet and two pictures in a row are the same.
// A page that is blank may be yet to draw itself, so it is given the whole time.
func (v *visit) photograph(tab context.Context) (png []byte, notes []string, err error) {
	unsteady := []string{fmt.Sprintf("was still loading or moving after %s", steadyLimit)}
	for deadline, tries := time.Now().Add(steadyLimit), 0; ; {
		late := time.Now().After(deadline)
		if err := chromedp.Do(tab, chromedp.Sleep(quietFor/2)); err != nil {
			return nil, nil, err
		}
		if !late && !v.quiet() {
			continue
		}
		if late && v.stopLoading(tab) {
			notes = unsteady
		}
		previous := png
		tries++
		late = late && tries >= 4 // a busy machine can spend the whole time on one picture
		// Either step fails if the page moves on to another just then.
		v.overlay, err = chromedp.Run(tab, chromedp.Evaluate[string](stillScript, chromedp.EvalAwaitPromise))
		if err == nil {
			png, err = v.frame.screenshot(tab)
		}
		steady := err == nil && bytes.Equal(png, previous) && v.quiet()
		switch {
		case late && !steady:
			return png, unsteady, err
		case late || v.failure() != nil:
			return png, notes, err
		case steady:
			if pixels, err := decode(png, ""); err != nil || !isBlank(pixels) {
				return png, notes, nil
			}
		}
	}
}

// failure says why what the tab shows is not the page, if it is not.
func (v *visit) failure() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	d := v.document
	if d == nil {
		return nil
	}
	at, problem := v.proxy.shown(d.url), v.proxy.problem(d.url)
	switch {
	case v.overlay != "":
		return fmt.Errorf("%s is an error page (it shows %s); fix the error that the dev server reports", at, inert.Line(v.overlay, 60))
	case d.status < 400 && (strings.HasSuffix(d.mime, "/json") || strings.HasSuffix(d.mime, "+json")):
		return fmt.Errorf("%s is an error page (it answers with JSON); fix the page, or correct its address in the map", at)
	case d.failed == "" && d.status < 400:
		return nil
	case errors.Is(problem, errOutside):
		return fmt.Errorf("the page leads to %s, and %w; keep the page local, or %s", at, problem, allowHint)
	case problem != nil && d.url.Host == v.proxy.site:
		return problem
	case d.status >= 400:
		return fmt.Errorf("%s is an error page (HTTP %d); fix the page, or correct its address in the map", at, d.status)
	case problem != nil:
		return fmt.Errorf("the server at %s is down (%w); start it, or correct its address in the map", d.url.Host, problem)
	}
	return fmt.Errorf("%s did not load (%s); open it in a browser to see why", at, d.failed)
}

// notes tell of a redirect, of an exception, and of parts that the page went without.
func (v *visit) notes(asked string) (notes []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if u, err := url.Parse(asked); err == nil && v.document != nil && strings.Trim(u.Path, "/") != strings.Trim(v.document.url.Path, "/") {
		notes = append(notes, "was redirected to "+v.proxy.shown(v.document.url))
	}
	if v.thrown != "" {
		notes = append(notes, fmt.Sprintf("threw an uncaught exception (%s), so it may be half drawn", inert.Line(v.thrown, 120)))
	}
	var refused, missing []string
	for _, r := range v.requests {
		switch {
		case r.failed == "" && r.status < 400, r.kind == network.ResourceTypeOther: // such as the icon
		case errors.Is(v.proxy.problem(r.url), errOutside):
			refused = append(refused, r.url.Hostname())
		default:
			missing = append(missing, v.proxy.shown(r.url))
		}
	}
	if len(refused) > 0 {
		notes = append(notes, fmt.Sprintf("was drawn without %s, which is not loopback; to load a host, %s", few(refused), allowHint))
	}
	if len(missing) > 0 {
		notes = append(notes, fmt.Sprintf("was drawn without %s, which did not load or is out of bounds", few(missing)))
	}
	return notes
}

// few names the first of some things, and counts the rest.
func few(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	text := inert.Line(strings.Join(names[:min(len(names), 3)], ", "), 160)
	if len(names) > 3 {
		text += fmt.Sprintf(" and %d more", len(names)-3)
	}
	return text
}
