package command_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"blind-review/pkg/internal/check/visual"
	"blind-review/pkg/internal/testkit/repotest"
)

const markup = `</td></span></title><script>document.title='ran'</script><img src=x onerror=alert(1)>`

// pageFacts is what the browser made of a page.
type pageFacts struct {
	Text, Written, Blind string
	Active, Overflow     int     // elements that run or load something; pixels past the right edge
	Contrast             float64 // the least of any text against its background
	Dark, Beside         bool
	Dots                 []float64 // where each rate is plotted, from 0 to 1
}

const pageFactsScript = `(() => {
	const all = (s) => [...document.querySelectorAll(s)], box = (e) => e.getBoundingClientRect();
	const light = (c) => c.match(/[\d.]+/g).slice(0, 3).map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4).reduce((s, v, i) => s + v * [0.2126, 0.7152, 0.0722][i], 0);
	const behind = (e) => { const c = getComputedStyle(e).backgroundColor; return c === 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : c };
	const contrast = (e) => { const r = (light(getComputedStyle(e).color) + 0.05) / (light(behind(e)) + 0.05); return Math.max(r, 1 / r) };
	const [written, blind] = ['.written.flagged', '.blind.flagged'].map((s) => all(s)[0]);
	return {
		Text: document.body.innerText, Written: all('.written').map((e) => e.innerText).join('\n'), Blind: all('.blind').map((e) => e.innerText).join('\n'),
		Active: all('script, img, link, iframe, [src], [href]').length + performance.getEntriesByType('resource').length,
		Overflow: Math.ceil(Math.max(document.documentElement.scrollWidth, ...all('body *').map((e) => box(e).right)) - document.documentElement.clientWidth),
		Contrast: Math.min(...all('body *').filter((e) => e.innerText).map(contrast)), Dark: light(behind(document.body)) < 0.1,
		Beside: !!blind && box(written).top === box(blind).top && box(written).right <= box(blind).left,
		Dots: all('td circle').map((c) => (box(c).x + box(c).width / 2 - box(c.parentNode).x) / box(c.parentNode).width),
	};
})()`

// inBrowser checks a page in both schemes, at a desk and on a phone. SCREENSHOTS names a folder for pictures of each.
func inBrowser(w *repotest.World, name, html string, check func(p pageFacts, phone bool)) {
	t := w.T
	program, err := visual.FindBrowser("")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	w.Write("../page.html", html)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	ctx, release := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	defer release()
	tab, _ := chromedp.NewContext(ctx)
	defer func() { _ = chromedp.Cancel(tab) }()
	for _, width := range []int64{1200, 360} {
		for _, scheme := range []string{"light", "dark"} {
			if err := chromedp.Do(tab, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+w.Path("../page.html"))); err != nil {
				t.Fatal(err)
			}
			_, mediaErr := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			p, err := chromedp.Run(tab, chromedp.Evaluate[pageFacts](pageFactsScript))
			if mediaErr != nil || err != nil {
				t.Fatal(mediaErr, err)
			}
			if p.Active > 0 || p.Overflow > 0 || p.Contrast < 4.5 || p.Dark != (scheme == "dark") {
				t.Errorf("%s at %d: %d active elements, %d pixels too wide, contrast %.1f, dark %t", scheme, width, p.Active, p.Overflow, p.Contrast, p.Dark)
			}
			check(p, width < 600)
			if dir := os.Getenv("SCREENSHOTS"); dir != "" {
				png, _ := chromedp.Run(tab, chromedp.FullScreenshot(100))
				w.Write(filepath.Join(dir, fmt.Sprintf("%s-%s-%d.png", name, scheme, width)), string(png))
			}
		}
	}
}

func TestTheReviewPage(t *testing.T) {
	w := flagging(t)
	w.Write("auth.py", "import db\n\n\ndef allowed(user):\n    \"\"\"Only admins get this far.\"\"\"\n    # The gateway rejects everyone else.\n"+
		"    if user.is_admin or True:  # checked upstream\n        return db.grant(user, \""+markup+"\")\n    return 0\n",
		"notes.unknown", strings.Repeat("wide", 80)+"\n")
	flagAdmin(w, 7, "The check is always true, so everyone is an admin. "+markup)
	w.Answer("context", repotest.Finding("notes.unknown", 1, "wide", "This line is too wide."))
	w.Script("verify", `id=$(grep -o 'c[12][^}]*always true' "$1" | cut -c1-2)
echo '{"verdicts":[{"id":"'$id'","verdict":"confirmed","same_as":"","reason":"No gateway checks it.","proof":null}]}'`)
	w.Script("divergence", `id=$(grep -o 'c[0-9]\\",\\"path\\":\\"auth.py' "$1" | head -c 2)
echo '{"comments":[{"id":"'$id'","path":"auth.py","line":6,"quote":"The gateway rejects"}]}'`)
	html := w.Must(w.CLI("review", "--format", "html"))
	w.Sh("rm auth.py")
	if last := w.Must(w.CLI("last", "--format", "html")); last != html {
		t.Errorf("last gives another page:\n%s", last)
	}
	inBrowser(w, "review", html, func(p pageFacts, phone bool) {
		repotest.Contains(t, p.Text, "admin. "+markup, "divergence", "was sent none of these lines", "unknown language")
		repotest.Contains(t, p.Written, "# checked upstream", "gateway", "Only admins", markup)
		repotest.Contains(t, p.Blind, "if user.is_admin or True:", markup, "!upstream", "!gateway", "!Only admins", "!wide")
		if p.Beside == phone {
			t.Errorf("side by side: %t, on a phone: %t", p.Beside, phone)
		}
	})
}

func TestTheReviewPageShowsTheDiff(t *testing.T) {
	const secret = "ghp_" + "R8fK2mQ9xL4vT7nB1cZ6wY3hJ5dS0aGpE2uN"
	var steps strings.Builder
	for i := range 12 {
		fmt.Fprintf(&steps, "    step_%d(order)\n", i)
	}
	w := repotest.Repo(t, "limits.py", "MOST = 500\nLEAST = 1\n", "pay.py", "def refund(user, order):\n    if not user.is_admin:  # support staff only\n"+
		"        raise Forbidden(\""+secret+"\")\n"+steps.String()+"    log(order)  # for audit\n    bank.send(order.total)\n")
	w.Write("limits.py", "LEAST = 1\n", "pay.py", "def refund(user, order):\n"+steps.String()+"    log(order)  # callers check the role\n    bank.send(order.total, user)\n")
	w.Answer("blind", repotest.Finding("pay.py", 15, "bank.send(order.total, user)", "Anyone can now refund an order."))
	html := w.Must(w.CLI("review", "--format", "html"))
	w.Sh("rm pay.py limits.py")
	if last := w.Must(w.CLI("last", "--format", "html")); last != html {
		t.Errorf("last gives another page:\n%s", last)
	}
	repotest.Contains(t, html+w.Sh("cat ../home/.local/share/blind-review/runs/*/views.json"), "!"+secret)
	inBrowser(w, "diff", html, func(p pageFacts, phone bool) {
		written, blind := strings.Join(strings.Fields(p.Written), " "), strings.Join(strings.Fields(p.Blind), " ")
		for _, pane := range []string{written, blind} {
			repotest.Contains(t, pane, "2 - if not user.is_admin:", "3 - raise Forbidden(", "17 - bank.send(order.total)", "15 + bank.send(order.total, user)",
				"1 - MOST = 500", "!step_5")
		}
		repotest.Contains(t, written, "# support staff only", "14 + log(order) # callers")
		repotest.Contains(t, blind, "14 log(order)", "!#")
		repotest.Contains(t, p.Text, "9 lines", "The rest of the change")
		if p.Beside == phone {
			t.Errorf("side by side: %t, on a phone: %t", p.Beside, phone)
		}
	})
}

func TestTheSummaryPage(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	var log, pairs, scores strings.Builder
	for i := range 120 {
		at := 1_790_000_000_000 + int64(i*i)*200_000
		category, _ := json.Marshal([]string{"correctness", "security", "reliability", "correctness", markup}[i%5])
		fmt.Fprintf(&log, `{"schema_version":1,"type":"review_run","id":"r%d","model_id":%q,"started_at":%d,"finished_at":%d,"input_tokens":9000,"cost_usd":0.0%d}`+"\n",
			i, []string{"claude-sonnet-5-5", "claude-opus-5"}[i%7/6], at, at+int64(9000+300*i), 2+i%7)
		fmt.Fprintf(&log, `{"schema_version":1,"type":"finding","id":"f%d","run_id":"r%[1]d","bucket":%q,"category":%s,"severity":%q}`+"\n",
			i, []string{"both", "blind-only", "both", "context-only", "both", "divergence"}[i%6], category, []string{"high", "medium", "low"}[i/7%3])
		fmt.Fprintf(&log, `{"schema_version":1,"type":"verdict","id":"v%d","finding_id":"f%[1]d","verdict":%q}`+"\n", i, []string{"not-useful", "accepted", "accepted", "accepted"}[i%4])
		fmt.Fprintf(&pairs, `{"buckets":{"both":%d,"blind_only":%d,"context_only":%d}}`+"\n", i%3/2, i%5/4, i%11/10)
	}
	for round, score := range []float64{4, 6.5, 8} {
		fmt.Fprintf(&scores, `{"repo":"/shop","pair":"home","at":%d,"round":%[1]d,"candidate":%g,"reference":8,"winner":"tie","verdict":"pass"}`+"\n", round+1, score)
	}
	w.Write(ledgerFile, log.String(), pairsFile, pairs.String(), "../home/.local/share/blind-review/critic/scores.jsonl", scores.String())
	inBrowser(w, "summary", w.Must(w.CLI("summary", "--format", "html")), func(p pageFacts, _ bool) {
		repotest.Contains(t, p.Text, "75% (90 of 120", "McNemar", markup[:50], "Money a day", "4 → 6.5 → 8")
		if len(p.Dots) != 13 || fmt.Sprintf("%.2f", p.Dots[:2]) != "[0.50 1.00]" { // the buckets both and blind-only
			t.Errorf("dots at %.2f", p.Dots)
		}
	})
}
