package visual

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"mime"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"blind-review/pkg/internal/change"
)

// proxy is one capture's only way out. Redirects, frames, workers and sockets all pass through it,
// so it alone enforces the bounds. It also serves pages from disk: a page that is never given a
// file: address cannot load one.
type proxy struct {
	bounds *bounds
	dial   dialer
	addr   string

	site      string // the host name under which files are served; other users of the machine cannot guess it
	top, home string // the folder that is served, and the page's own

	mu       sync.Mutex
	problems map[string]error // by host and port, or by path for a file
	served   []string
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

// errOutside marks a host that was refused before any connection.
var errOutside = errors.New("is not loopback")

// listen starts a proxy that ends with ctx, and returns the address at which the browser finds s.
func listen(ctx context.Context, b *bounds, dial dialer, s source) (p *proxy, page string, err error) {
	p, page = &proxy{bounds: b, dial: dial, problems: map[string]error{}}, s.URL
	if s.File != "" {
		real, top, err := b.open(b.locate(s.File))
		if err != nil {
			return nil, "", err
		}
		rel, _ := change.Within(top, real)
		p.site, p.top, p.home = strings.ToLower(rand.Text())+".localhost", top, filepath.Dir(real)
		page = (&url.URL{Scheme: "http", Host: p.site, Path: "/" + rel}).String()
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", fmt.Errorf("cannot listen on loopback (%w); run this where a local port may be opened", err)
	}
	p.addr = l.Addr().String()
	quiet := log.New(io.Discard, "", 0)
	transport := &http.Transport{DialContext: p.connect, DisableCompression: true}
	forward := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	server := &http.Server{
		ErrorLog:    quiet,
		BaseContext: func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodConnect:
				p.tunnel(ctx, w, r)
			case p.site != "" && r.URL.Host == p.site:
				p.serveFile(w, r)
			default:
				forward.ServeHTTP(w, r)
			}
		}),
	}
	go func() { _ = server.Serve(l) }()
	context.AfterFunc(ctx, func() {
		_ = server.Close()
		transport.CloseIdleConnections()
	})
	return p, page, nil
}

// connect is the one place where a connection is made.
func (p *proxy) connect(ctx context.Context, network, address string) (conn net.Conn, err error) {
	name, port, err := net.SplitHostPort(address)
	switch {
	case err != nil:
	case !p.bounds.reaches(name, port):
		err = fmt.Errorf("%s %w", name, errOutside)
	case isLocalhost(strings.ToLower(name)): // no resolver gets a say in where these lead
		if conn, err = p.dial(ctx, network, "127.0.0.1:"+port); err != nil {
			if conn, err6 := p.dial(ctx, network, "[::1]:"+port); err6 == nil {
				return conn, nil
			}
		}
	default:
		conn, err = p.dial(ctx, network, address)
	}
	if err != nil {
		p.note(address, err)
	}
	return conn, err
}

func (p *proxy) tunnel(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	far, err := p.connect(r.Context(), "tcp", r.Host)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	ctx, done := context.WithCancel(ctx)
	defer done()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, buffered); done() }()
	go func() { _, _ = io.Copy(near, far); done() }()
	<-ctx.Done()
}

// serveFile looks for /a/b from the top of the repo, and then from the page's folder, which is the top of many a site.
func (p *proxy) serveFile(w http.ResponseWriter, r *http.Request) {
	name := path.Clean("/" + r.URL.Path)
	for _, dir := range []string{p.top, p.home} {
		real, _, err := p.bounds.open(filepath.Join(dir, filepath.FromSlash(name)))
		if err != nil {
			p.note(r.URL.Path, err)
			http.Error(w, "", http.StatusForbidden)
			return
		}
		data, err := readPlain(real)
		if err != nil {
			continue
		}
		p.mu.Lock()
		p.served = append(p.served, real)
		p.mu.Unlock()
		if kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";"); kind != "" && !utf8.Valid(data) {
			w.Header().Set("Content-Type", kind) // with no charset, so that the file's own stands
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
		return
	}
	http.NotFound(w, r)
}

// readPlain reads a regular file. Opening a pipe would wait for ever.
func readPlain(abs string) ([]byte, error) {
	if info, err := os.Stat(abs); err != nil || !info.Mode().IsRegular() || info.Size() > 256<<20 {
		return nil, fmt.Errorf("%s is missing, or is not a plain file under 256 MB", abs)
	}
	return os.ReadFile(abs)
}

func (p *proxy) note(what string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.problems[what] = err
}

// problem returns why the proxy could not fetch an address, if it was the proxy that could not.
func (p *proxy) problem(u *url.URL) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if u.Host == p.site {
		return p.problems[u.Path]
	}
	return p.problems[net.JoinHostPort(u.Hostname(), portOf(u))]
}

// shown is an address as the user knows it, without the query, which may hold a token.
func (p *proxy) shown(u *url.URL) string {
	if p.site != "" && u.Host == p.site {
		return strings.TrimPrefix(u.Path, "/")
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
