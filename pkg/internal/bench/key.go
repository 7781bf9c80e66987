package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"blind-review/pkg/internal/base/store"
)

// keyEntry tells whoever deals out relayed requests what one is about.
type keyEntry struct {
	Case       string   `json:"case"`
	Family     string   `json:"family"`         // the id without its variant
	Repo       string   `json:"repo,omitempty"` // a later commit of it may hold the fix for another case
	Also       []string `json:"also,omitempty"` // other cases that make the same request
	Pass       string   `json:"pass"`
	Repetition int      `json:"repetition"` // from 1
	Second     bool     `json:"second,omitempty"`
	Arms       []string `json:"arms,omitempty"`
}

// writeKey adds this run's requests to the key, which lies beside the requests' folder and never in it.
func (r *runner) writeKey() error {
	file := filepath.Join(r.cache.relay, "key.json")
	var key map[string]keyEntry
	if err := store.ReadJSON(file, &key); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; remove it, and it will be written again", err)
	}
	if key == nil {
		key = map[string]keyEntry{}
	}
	add := func(t *trial, e *exchange, arm string) {
		entry, known := key[e.id]
		if !known {
			family, _ := t.split()
			entry = keyEntry{Case: t.ID, Family: family, Repo: t.Repo, Pass: e.pass, Repetition: t.rep + 1, Second: e.second}
		}
		if entry.Case != t.ID && !slices.Contains(entry.Also, t.ID) {
			entry.Also = append(entry.Also, t.ID)
		}
		if arm != "" && !slices.Contains(entry.Arms, arm) {
			entry.Arms = append(entry.Arms, arm)
		}
		key[e.id] = entry
	}
	for _, t := range r.trials {
		for _, l := range t.results {
			for _, e := range l.client.used {
				add(t, e, l.arm)
			}
		}
		for _, e := range t.grader {
			add(t, e, "")
		}
	}
	if err := store.WriteJSON(file, key); err != nil {
		return fmt.Errorf("cannot write the key: %w", err)
	}
	return nil
}
