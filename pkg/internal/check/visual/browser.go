package visual

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/chromedp"

	"blind-review/pkg/internal/base/inert"
)

// tabs is how many pages are captured at once.
const tabs = 4

var browserNames = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "chrome-headless-shell", "msedge",
	"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// FindBrowser returns the browser that the setting names or, if that is empty, the first one installed.
func FindBrowser(setting string) (string, error) {
	names := browserNames
	if setting != "" {
		names = []string{setting}
	}
	for _, name := range names {
		if found, err := exec.LookPath(name); err == nil {
			return filepath.Abs(found)
		}
	}
	if setting != "" {
		return "", fmt.Errorf("the browser %q is missing or not executable; name Chromium or Chrome with `blind-review config set browser PATH`", setting)
	}
	return "", errors.New("no browser was found on PATH; install Chromium or Chrome, or name one with `blind-review config set browser PATH`")
}

// browser is one Chromium, started when the first page needs it.
type browser struct {
	bounds *bounds
	dial   dialer
	slots  chan struct{}
	start  func() (context.Context, error)
	close  func()
}

// newBrowser returns a browser that dies with ctx. It is driven over a pipe, so it also ends if this process is killed.
func newBrowser(ctx context.Context, setting string, b *bounds) *browser {
	br := &browser{bounds: b, dial: (&net.Dialer{Timeout: 10 * time.Second}).DialContext, slots: make(chan struct{}, tabs), close: func() {}}
	br.start = sync.OnceValues(func() (context.Context, error) {
		program, err := FindBrowser(setting)
		if err != nil {
			return nil, err
		}
		allocator, release := chromedp.NewExecAllocator(ctx, browserFlags(program)...)
		quiet := func(string, ...any) {}
		first, _ := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
		br.close = release
		if err := chromedp.Do(first); err != nil {
			return nil, fmt.Errorf("the browser %s did not start (%s); check that it runs, or name another with `blind-review config set browser PATH`",
				program, inert.Line(err.Error(), 240))
		}
		br.close = func() {
			// Asked to leave, Chromium clears up its temporary files. Killed, it cannot.
			asked, cancel := context.WithTimeout(first, 3*time.Second)
			defer cancel()
			_ = chromedp.Cancel(asked)
			release()
		}
		return first, nil
	})
	return br
}

func browserFlags(program string) []chromedp.ExecAllocatorOption {
	return slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium will not start as root with it
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-popup-blocking", false),
		chromedp.Flag("disable-lcd-text", true),
		chromedp.Flag("blink-settings", "imageAnimationPolicy=2"), // GIFs and SVGs stay on their first frame

		// Each capture has a proxy of its own. Whatever goes round that finds no way out.
		chromedp.ProxyServer("http://nowhere.invalid"),
		chromedp.Flag("proxy-bypass-list", proxyEverything),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	})
}

// proxyEverything takes away Chromium's exceptions, which include link-local addresses.
const proxyEverything = "<-loopback>"
