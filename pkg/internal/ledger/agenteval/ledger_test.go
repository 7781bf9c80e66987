package agenteval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// scratch gives the test a home of its own, with a ledger that holds text.
func scratch(t *testing.T, text string) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("BLIND_REVIEW_LEDGER", "")
	put(t, Path(), text)
}

func put(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func get(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T) *Ledger {
	t.Helper()
	l, err := Read()
	must(t, err)
	return l
}

func add(t *testing.T, records ...Record) int {
	t.Helper()
	added, err := Append(records...)
	must(t, err)
	return len(added)
}

func named(id string) *Finding {
	return &Finding{Header: Header{ID: id}, Path: "a.py", Side: "+", LineText: "x = 1"}
}

func findingLine(id string) string {
	return fmt.Sprintf(`{"id": %q, "schema_version": 1, "type": "finding", "path": "a.py", "side": "+", "line_text": "x = 1"}`+"\n", id)
}

func verdictLine(id, finding string, status Status, auto bool, at int) string {
	return fmt.Sprintf(`{"schema_version": 1, "type": "verdict", "id": %q, "finding_id": %q, "verdict": %q, "auto": %t, "decided_at": %d}`+"\n", id, finding, status, auto, at)
}

func TestWhichVerdictStands(t *testing.T) {
	scratch(t, verdictLine("v1", "person", FalsePositive, false, 1)+findingLine("person")+verdictLine("v2", "person", LikelyAddressed, true, 9)+
		findingLine("later")+verdictLine("v4", "later", Accepted, false, 5)+verdictLine("v5", "later", NotUseful, false, 4)+
		findingLine("tie")+verdictLine("vb", "tie", Duplicate, false, 5)+verdictLine("va", "tie", Accepted, false, 5)+
		findingLine("none")+findingLine("none"))
	var got []string
	for _, f := range read(t).Findings {
		got = append(got, f.ID+"="+string(f.Status()))
	}
	if want := "[person=false-positive later=accepted tie=duplicate none=open]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestANewVerdictStandsOverOneFromTheFuture(t *testing.T) {
	scratch(t, findingLine("f")+verdictLine("zzz", "f", Accepted, false, int(time.Now().Add(time.Hour).UnixMilli())))
	add(t, read(t).Findings[0].Decide(NotUseful))
	if got := read(t).Findings[0].Status(); got != NotUseful {
		t.Errorf("status is %s", got)
	}
}

func TestBadLinesCostOnlyThemselves(t *testing.T) {
	scratch(t, "\ufeff"+strings.Replace(findingLine("bom"), "\n", "\r\n", 1)+"\n[1]\nnonsense\n"+`{"id": "old", "status": "open"}`+"\n"+
		`{"schema_version": 1, "type": "bench_run", "id": "b"}`+"\n"+strings.Repeat(`{"a":`, 2_000_000)+"\n"+
		"\x00\x00"+`{"schema_version": 1, "type": "finding", "id": "odd", "claim": "a`+"\u2028"+`b", "line": 7.0, "category": null, "new": {"id": "x"}}`+"\n"+
		`{"schema_version": 1, "type": "finding", "id": "torn", "cla`)
	add(t, named("after"))
	l := read(t)
	if len(l.Findings) != 3 || l.Findings[0].ID != "bom" || l.Findings[1].Claim != "a\u2028b" || l.Findings[1].Line != 7 || l.Findings[2].ID != "after" {
		t.Fatalf("findings: %+v", l.Findings)
	}
	if len(l.Warnings) != 2 || !strings.Contains(l.Warnings[0], "line 3 and 3 more") || !strings.Contains(l.Warnings[1], "line 5:") {
		t.Errorf("warnings: %q", l.Warnings)
	}
}

// A kill can leave any prefix of a write. Doing the write again must complete it, and repeat nothing.
func TestAKillAtAnyByteLosesNothing(t *testing.T) {
	scratch(t, findingLine("first"))
	add(t, named("a"), named("b"))
	whole := get(Path())
	for cut := len(findingLine("first")); cut <= len(whole); cut++ {
		put(t, Path(), whole[:cut])
		add(t, named("a"), named("b"))
		records := 0
		err := eachLine(Path(), func(_ int, line []byte) {
			if record, _ := decode(line); record != nil {
				records++
			}
		})
		if must(t, err); records != 3 || len(read(t).Findings) != 3 || !strings.HasPrefix(get(Path()), whole[:cut]) {
			t.Fatalf("cut at %d:\n%s", cut, get(Path()))
		}
	}
}

func TestConcurrentWritersLoseAndRepeatNothing(t *testing.T) {
	scratch(t, "{\"pre\": \"v1\"}\n")
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			for n := range 10 {
				own := named(fmt.Sprint(i, "-", n))
				own.Claim = strings.Repeat("long ", 3000)
				if _, err := Append(own, named(fmt.Sprint("shared-", n))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if l, lines := read(t), strings.Count(get(Path()), "\n"); len(l.Findings) != 90 || lines != 90 || l.Warnings != nil {
		t.Errorf("%d findings on %d lines; %q", len(l.Findings), lines, l.Warnings)
	}
}

func TestAPreV1LedgerIsMovedAsideOnce(t *testing.T) {
	const old, older = "{\"id\": \"old\"}\n", "{\"id\": \"other\"}\n"
	scratch(t, old)
	legacy := filepath.Join(filepath.Dir(Path()), "findings.legacy.jsonl")
	if add(t, named("a")); get(legacy) != old || strings.Contains(get(Path()), "old") {
		t.Fatalf("legacy %q, ledger %q", get(legacy), get(Path()))
	}
	put(t, Path(), older)
	if add(t, named("b")); get(legacy) != old || !strings.HasPrefix(get(Path()), older) || len(read(t).Findings) != 1 {
		t.Fatalf("legacy %q, ledger %q", get(legacy), get(Path()))
	}

	for _, v1 := range []string{findingLine("v1"), `{"schema_version": 1, "type": "bench_run", "id": "b"}`} {
		scratch(t, old+v1)
		add(t, named("c"))
		if !strings.HasPrefix(get(Path()), old) {
			t.Errorf("a ledger with the v1 record %s was moved", v1)
		}
	}
}

func TestWhereTheLogsAre(t *testing.T) {
	scratch(t, "")
	earlier, xdg := Path(), t.TempDir()
	t.Setenv("XDG_DATA_HOME", xdg)
	if Path() != earlier || PairsPath() != filepath.Join(xdg, "blind-review", "pairs.jsonl") {
		t.Errorf("%s and %s", Path(), PairsPath())
	}
	t.Setenv("BLIND_REVIEW_LEDGER", filepath.Join(xdg, "mine.jsonl"))
	if Path() != filepath.Join(xdg, "mine.jsonl") {
		t.Error(Path())
	}
}

func TestFind(t *testing.T) {
	scratch(t, findingLine("abc")+findingLine("abcd")+findingLine("abe1"))
	for typed, want := range map[string]string{"abc": "abc", "ABE": "abe1", "ab": "ambiguous: 3", "x": "no finding", "": "no finding"} {
		if f, err := read(t).Find(typed); err == nil && f.ID != want || err != nil && (!strings.Contains(err.Error(), want) || !strings.Contains(want, " ")) {
			t.Errorf("Find(%q) = %v, %v; want %s", typed, f, err, want)
		}
	}
}

func TestAnOddValueCostsOnlyItsField(t *testing.T) {
	scratch(t, `{"schema_version": 1.0, "type": "finding", "id": "f", "line": "seven", "category": [1], "logged_at": 1.79e12, "claim": "kept"}`)
	if l := read(t); len(l.Findings) != 1 || l.Findings[0].Claim != "kept" || l.Findings[0].LoggedAt != 1_790_000_000_000 {
		t.Errorf("%+v", l)
	}
}

func TestAReviewsOwnPairIsLoggedOnceForEachState(t *testing.T) {
	scratch(t, "")
	put(t, PairsPath(), `{"run_id":"r","state":"partial","torn`)
	for _, state := range []string{"partial", "reviewed", "partial"} {
		must(t, AppendPair(fmt.Appendf(nil, `{"run_id":"r","state":%q}`, state), true))
	}
	if got := get(PairsPath()); strings.Count(got, "recorded_at") != 2 {
		t.Error(got)
	}
}
