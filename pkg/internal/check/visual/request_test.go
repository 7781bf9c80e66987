//go:build unix

package visual

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/hosttest"
	"blind-review/pkg/internal/testkit/repotest"
)

// withText adds a tEXt chunk to a PNG, after its header.
func withText(png, text string) string {
	const afterHeader = 33
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(text)))
	chunk = append(chunk, "tEXt"+text...)
	return png[:afterHeader] + string(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))) + png[afterHeader:]
}

func chunkKinds(png []byte) (kinds []string) {
	for rest := png[8:]; len(rest) > 0; rest = rest[12+binary.BigEndian.Uint32(rest):] {
		kinds = append(kinds, string(rest[4:8]))
	}
	return slices.Compact(kinds)
}

func sentImages(r *hosttest.Request) (images []string) {
	for _, data := range r.Get(`messages.#.content|@flatten|#(type=="image")#.source.data`).Array() {
		images = append(images, data.Str)
	}
	return images
}

// The real CLI sends the requests, and the API on loopback keeps them as they arrived.
func TestWhatTheAPIIsSent(t *testing.T) {
	t.Parallel()
	program, cli := chromium(t), os.Getenv("BLIND_REVIEW_TEST_CLI")
	if cli == "" {
		var err error
		if cli, err = hosttest.Checkout(repotest.Checkout()).CLI(); err != nil && os.Getenv("CI") == "" {
			t.Skip("needs the pinned Claude Code CLI; run scripts/test, which fetches it")
		}
		check(t, err)
	}
	api := hosttest.Serve(hosttest.Script{hosttest.Blind: func(r *hosttest.Request) hosttest.Reply {
		return hosttest.Answer(judgeByColour(sentImages(r)))
	}})
	defer api.Close()
	host, err := hosttest.NewHost(repotest.New(t).Base)
	check(t, err)
	check(t, host.Connect(cli, api))
	check(t, host.Borrow("awk", "cut", "getconf", "id")) // for a distribution's launcher script
	host.Env["BLIND_REVIEW_BROWSER"] = program
	site, _ := serve(t, map[string]string{"/canary-route": webPage(4) + "<title>canary-title</title>"})
	check(t, host.Commit(t.Context(), "canary-commit", map[string]string{
		"CLAUDE.md":              "canary-memory",
		"design/canary-file.png": withText(picture(8), "Software\x00canary-metadata"),
		MapFile: `{"base_url": "` + site.URL + `", "pairs": [{"id": "canary-pair", "lens": "ui", "paths": ["src/**"],
			"viewports": [{"name": "canary-viewport", "width": 320, "height": 200}],
			"reference": {"file": "design/canary-file.png"}, "candidate": {"route": "/canary-route"}}]}`,
	}))
	check(t, hosttest.WriteFiles(host.Repo, map[string]string{"src/canary-source.css": "/* canary-diff */"}))

	out, _ := host.Command(t.Context(), filepath.Join(repotest.Bin(t), "blind-review"), "critic", "run").CombinedOutput()
	repotest.Contains(t, string(out), "VISUAL_NEEDS_WORK:canary-pair (round 1, scored 4 against the reference's 8)", "Cost: $")
	requests := api.Requests(hosttest.Agent, hosttest.Blind, hosttest.Context, hosttest.Verify, hosttest.Other)
	if len(requests) != 2 {
		t.Fatalf("%d requests, want 2", len(requests))
	}
	hints := regexp.MustCompile(`(?i)canary|storefront|blind-review|localhost|127\.0\.0\.1|\.png|candidate|reference|design|prototype|mock|generated|original|round \d`)
	var words []string
	for _, r := range requests {
		images, body := sentImages(r), r.Body
		if len(images) != 2 || !slices.Equal(r.Tools(), []string{"StructuredOutput"}) {
			t.Fatalf("%d images, and the tools %q", len(images), r.Tools())
		}
		for _, image := range images {
			data, err := base64.StdEncoding.DecodeString(image)
			check(t, err)
			if kinds := chunkKinds(data); !slices.Equal(kinds, []string{"IHDR", "IDAT", "IEND"}) || bytes.Contains(data, []byte("canary")) {
				t.Errorf("an image has the chunks %q", kinds)
			}
			body = strings.ReplaceAll(body, image, "")
		}
		if found := hints.FindAllString(body, -1); found != nil {
			t.Errorf("the request holds %q:\n%s", found, body)
		}
		repotest.Contains(t, body, "Be harsh", "visible faults only", "## hierarchy", "## spacing", "## states", "## density")
		words = append(words, gjson.Get(body, "[messages,tools]").Raw)
	}
	if a, b := sentImages(requests[0]), sentImages(requests[1]); a[0] != b[1] || a[1] != b[0] || words[0] != words[1] {
		t.Error("the two requests differ in more, or less, than the order of their images")
	}
}
