package agenteval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"
)

// The kinds of entry in the ledger's index.
const (
	otherEntry   = iota
	findingEntry // keyed by its Place
	markEntry    // a person's verdict, keyed by its finding's id
)

func describeRecord(line string) (entry, bool) {
	record, err := decode(line)
	if record == nil {
		return entry{}, !errors.Is(err, errNotObject) && !errors.Is(err, errNotV1) // any v1 record keeps the ledger from being retired
	}
	e := entry{id: hash(record.header().ID)}
	switch r := record.(type) {
	case *Finding:
		e.kind, e.key = findingEntry, Place{r.Path, r.Side, cmp.Or(r.LineText, r.Claim)}.key()
		if r.LineCode != "" {
			e.key = Place{Side: r.Side, Text: r.LineCode}.codeKey()
		}
	case *Verdict:
		if !r.Auto {
			e.kind, e.key = markEntry, hash(r.FindingID)
		}
	}
	return e, true
}

// Place is roughly where a finding is. Text is its line or, if the ledger lacks that, its claim.
type Place struct{ Path, Side, Text string }

// key takes only the text's first word, which a comment added to the line does not change.
func (p Place) key() uint64 {
	text := strings.TrimSpace(p.Text)
	if end := strings.IndexFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }); end >= 0 {
		text = text[:max(end, 1)]
	}
	return hash(p.Path, p.Side, text)
}

// codeKey is for a line that is known without its comments. It leaves out spacing and the path, so it outlasts a rename.
func (p Place) codeKey() uint64 {
	code := strings.Join(strings.Fields(p.Text), "")
	return hash(p.Side, code[:min(len(code), 200)])
}

// Writer holds the ledger's lock. Its methods answer from an index, so they take about the same
// time however long the ledger is, and they see it as it was when it was opened.
type Writer struct{ log *journal }

// Lock opens the ledger once other writers have done. The caller closes it.
func Lock() (*Writer, error) {
	log, err := openJournal(Path(), describeRecord)
	return &Writer{log}, err
}

// Close lets the next writer in.
func (w *Writer) Close() { w.log.close() }

// Has reports whether there is a record with that id.
func (w *Writer) Has(id string) bool { return w.present(id)[hash(id)] }

func (w *Writer) present(ids ...string) map[uint64]bool {
	present := map[uint64]bool{}
	for _, id := range ids {
		present[hash(id)] = false
	}
	for e := range w.log.index.all() {
		if _, wanted := present[e.id]; wanted {
			present[e.id] = true
		}
	}
	return present
}

// Marked returns the findings, of any repo, that a person has judged and that may be at one of the places.
func (w *Writer) Marked(places ...Place) (marked []*Finding) {
	if len(places) == 0 {
		return nil
	}
	wanted, near := map[uint64]bool{}, map[uint64]entry{}
	for _, p := range places {
		wanted[p.key()], wanted[p.codeKey()] = true, true
	}
	for e := range w.log.index.all() {
		if e.kind == findingEntry && wanted[e.key] {
			near[e.id] = cmp.Or(near[e.id], e)
		}
	}
	byID := map[uint64]*Finding{}
	for e := range w.log.index.all() {
		if e.kind != markEntry || near[e.key] == (entry{}) {
			continue
		}
		f := byID[e.key]
		if f == nil {
			if f = readAs[*Finding](w.log, near[e.key]); f == nil {
				continue
			}
			byID[e.key], marked = f, append(marked, f)
		}
		if v := readAs[*Verdict](w.log, e); v != nil && !v.Auto && v.FindingID == f.ID && v.Beats(f.Decision) {
			f.Decision = v
		}
	}
	return slices.DeleteFunc(marked, func(f *Finding) bool { return f.Decision == nil })
}

// Mark returns the verdict that a person has given the finding with that id, or Open.
func (w *Writer) Mark(id string) Status {
	f, key := &Finding{}, hash(id)
	for e := range w.log.index.all() {
		if e.kind == markEntry && e.key == key {
			if v := readAs[*Verdict](w.log, e); v != nil && !v.Auto && v.Beats(f.Decision) {
				f.Decision = v
			}
		}
	}
	return f.Status()
}

func readAs[T Record](log *journal, e entry) T {
	record, _ := decode(log.line(e))
	typed, _ := record.(T)
	return typed
}

// Append writes, in order and in one step, the records that the ledger lacks, and returns them. A
// record without an id gets a random one. A verdict is left out with its finding if both are given.
func (w *Writer) Append(records ...Record) (added []Record, err error) {
	var ids []string
	for _, r := range records {
		h := r.header()
		if h.SchemaVersion, h.Type = 1, r.kind(); h.ID == "" {
			h.ID = uuid.NewString()
		}
		ids = append(ids, h.ID)
	}
	present, repeats := w.present(ids...), map[string]bool{}
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	for _, r := range records {
		id := r.header().ID
		if v, ok := r.(*Verdict); present[hash(id)] || ok && repeats[v.FindingID] {
			repeats[id] = true
			continue
		}
		if err := enc.Encode(r); err != nil {
			return nil, err
		}
		present[hash(id)], added = true, append(added, r)
	}
	if len(added) == 0 {
		return nil, nil
	}
	w.retire()
	if err := appendLines(w.log.path, data.Bytes()); err != nil {
		return nil, err
	}
	return added, nil
}

// retire moves aside a ledger from before v1. It does so once: if the name is taken, the old lines stay where they are.
func (w *Writer) retire() {
	if w.log.size == 0 || len(w.log.index) > 0 {
		return
	}
	legacy := filepath.Join(filepath.Dir(w.log.path), "findings.legacy.jsonl")
	now, err := os.Stat(w.log.path)
	if _, taken := os.Lstat(legacy); errors.Is(taken, fs.ErrNotExist) && err == nil && now.Size() == w.log.size {
		_ = w.log.file.Close()            // Windows renames no open file
		_ = os.Rename(w.log.path, legacy) // if it fails, readers skip the old lines
	}
}

// Append opens the ledger for one call of Writer.Append.
func Append(records ...Record) (added []Record, err error) {
	w, err := Lock()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	return w.Append(records...)
}

// Decide is a person's verdict on f, timed so that it stands over the last even if the clock has gone back.
func (f *Finding) Decide(status Status) *Verdict {
	v := &Verdict{FindingID: f.ID, Verdict: status, DecidedAt: time.Now().UnixMilli()}
	if f.Decision != nil && !f.Decision.Auto {
		v.DecidedAt = max(v.DecidedAt, f.Decision.DecidedAt+1)
	}
	return v
}
