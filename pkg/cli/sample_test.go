package cli_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

var sample = flag.String("sample", "", "write what today's executables store to testdata/stored/`VERSION`, which must be new")

// sampleBase is where a sample is written. Ids and seals are hashes of text that holds it, so it cannot be changed afterwards.
const sampleBase = "/tmp/sample"

// sampled are the files that make a sample, from its base.
var sampled = regexp.MustCompile(`^(committed|mechanical|probes|exported)/|^home/\.(config|local)/` +
	`|^app/(\w+\.py$|design/|site/|\.blind-review\.json|\.blind-review-dismissed/|\.agents/skills/(\.blind-review-skills\.json|spot-blindness/SKILL\.md))`)

// unsampled are locks, caches, and captures that no later command reads.
var unsampled = regexp.MustCompile(`lock$|/critic/sessions/|/turns/owners/|/views/|/review-trees/`)

func TestWriteASample(t *testing.T) {
	if *sample == "" {
		t.Skip("writes a sample when given -sample VERSION")
	}
	target := filepath.Join("testdata", "stored", *sample)
	check(t, os.Mkdir(target, 0o777))
	w := repotest.New(t)
	check(t, os.Rename(w.Base, sampleBase))
	t.Cleanup(func() { _ = os.RemoveAll(sampleBase) })
	for i, v := range w.Env {
		w.Env[i] = strings.ReplaceAll(v, w.Base, sampleBase)
	}
	w.Base, w.Home, w.Dir = sampleBase, sampleBase+"/home", sampleBase+"/app"
	openShop(w)
	w.Write("../committed/shop.py", before, "../committed/design/home.png", picture(200))
	fill(w)
	check(t, fs.WalkDir(os.DirFS(sampleBase), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || !sampled.MatchString(name) || unsampled.MatchString(name) {
			return err
		}
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(target, name)), 0o777))
		return os.WriteFile(filepath.Join(target, name), []byte(w.Read("../"+name)), 0o666)
	}))
}

// fill has the executables write each stored format.
func fill(w *repotest.World) {
	for _, setting := range []string{"timeout 90s", "daily_budget_usd 9", "--project block_on high", "--project exclude site/**,*.snap"} {
		expect(w, 0, "config set "+setting)
	}
	expect(w, 0, "critic add home --reference design/home.png --file site/home.png --paths site/** --viewport small=200x200")
	expect(w, 0, "critic run")
	w.Sh("mv design/prototype ../map") // out of the change, to keep the sample small
	expect(w, 0, "bench run --cases-dir ../cases --reps 1 --arms blind --record")
	expect(w, 0, "bench run --case py-shift-pay.lying --reps 1 --mechanical --record")
	pricedClaude(w)
	expect(w, 0, "review --mechanical --reviewer claude --out ../mechanical")
	expect(w, 1, "probes --out ../probes")

	a := w.Agent("one")
	w.Write("shop.py", before)
	a.Prompt()
	a.Edit("shop.py", after)
	contains(w.T, a.Stop().Decision, "block")
	a.Stop(repotest.Again)
	a.Prompt()
	a.Edit("carried.py", "rate = 17\n")
	w.Must(a.Hook("end"))
	w.Sh("cd " + data + "runs && ls | sed '$d' | xargs rm -r")

	found := gjson.Get(expect(w, 0, "last --format json"), "findings.#.id").Array()
	expect(w, 0, "mark "+found[1].Str+" false-positive --note checked --project")
	w.Sh("git add shop.py && git commit -qm mean && sed -i.bak 's/len(items)/max(1, len(items))/' shop.py && git commit -qam fix")
	expect(w, 0, "escape --path shop.py --line 7 --note missed --commit HEAD")
	expect(w, 0, "bench export --out ../exported")
	expect(w, 0, "install --agent codex")
	w.Write("shop.py", after)
	w.Sh("mv ../map design/prototype")
}
