package source

import (
	"errors"
	"slices"
	"testing"

	"blind-review/pkg/strip"
)

func TestReadPartsCodeFromProse(t *testing.T) {
	text := read(t, "a.py", "\ufeff# top\r\nif a:  # why\r\n\r\n    b = '# kept'\r\n")
	if want := []string{"", "if a:", "", "    b = '# kept'"}; !slices.Equal(text.Code, want) {
		t.Errorf("code is %q", text.Code)
	}
	if want := []string{"# top", "# why", "", ""}; !slices.Equal(text.Prose, want) {
		t.Errorf("prose is %q", text.Prose)
	}
	if rows := text.CodeRows(); len(rows) != 2 || rows[1].Line != 4 || rows[1].Parent != 0 || rows[0].End != 2 {
		t.Errorf("rows are %+v", rows)
	}
}

func TestReadOfWhatIsNotSource(t *testing.T) {
	if text, err := Read("a.py", nil); text != nil || err != nil {
		t.Errorf("an absent file gives %v, %v", text, err)
	}
	if _, err := Read("a.py", []byte("\x00")); !errors.Is(err, strip.ErrBinary) {
		t.Errorf("a binary file gives %v", err)
	}
	text := read(t, "a.unknown", "one\n\n# two\n")
	if !errors.Is(text.Err, strip.ErrUnknownLanguage) || text.Code != nil || len(text.CodeRows()) != 2 {
		t.Errorf("an unknown language gives %+v", text)
	}
}

func TestANotebookIsItsCodeCells(t *testing.T) {
	text := read(t, "a.ipynb", `{"metadata": {"kernelspec": {"language": "python"}}, "cells": [
		{"cell_type": "markdown", "source": ["words"]}, {"cell_type": "code", "source": ["x = 1  # why"]}]}`)
	if want := []string{"x = 1", ""}; !slices.Equal(text.Code, want) {
		t.Errorf("code is %q", text.Code)
	}
}

func TestLocate(t *testing.T) {
	text := read(t, "a.py", "check(user)  # always safe\ntotal = add(a,\n    b)\ncheck(user)\n")
	for _, c := range []struct {
		quote       string
		near, reach int
		want        Quotation
	}{
		{"check( user )", 3, 2, Quotation{Line: 4, Proves: 4}},
		{"total = add(a, b)", 2, 0, Quotation{Line: 2, Proves: 2}},
		{") # always safe", 1, 0, Quotation{Line: 1, Prose: "#alwayssafe"}},
		{"total", 4, 1, Quotation{}},
		{" ", 1, 3, Quotation{}},
	} {
		if got, ok := text.Locate(c.quote, c.near, c.reach); got != c.want || ok != (c.want.Line > 0) {
			t.Errorf("%q gives %+v, %t; want %+v", c.quote, got, ok, c.want)
		}
	}
}

func TestASentenceInAStringProvesNothing(t *testing.T) {
	for line, proves := range map[string]bool{
		`log.info(f"the list {x} is never empty here")`:                         false,
		`note = "callers never pass an empty list — it's checked"`:              false,
		"note = 'safe: `xs` is never left empty'":                               false,
		`note = "len(xs) > 0 always holds here, so this is safe"`:               false,
		`note = 'the caller says "never empty" so it is fine'`:                  false,
		`note = "UPDATE: callers never pass an empty list"`:                     false,
		`note = "LOCK is held by the caller (see f), so n > 0"`:                 false,
		`run("LOCK TABLE jobs IN EXCLUSIVE MODE")`:                              true,
		`run("SELECT id, name FROM jobs FOR UPDATE SKIP LOCKED")`:               true,
		`run("SELECT id from users where tenant = ?", t)`:                       true,
		`note = "where n = 0 the caller has already returned, so this is safe"`: false,
		`note = "Select the row from the cache first, so n = 0 never happens"`:  false,
		`run("CREATE TABLE t (at timestamp with time zone not null)")`:          true,
		`run("LOCK TABLE jobs in exclusive mode")`:                              true,
		`if not xs: raise ValueError(f"{xs} must not be left empty")`:           true,
		`run("select id from users where tenant = $1 and id = $2")`:             true,
		`run("SELECT id FROM users WHERE tenant = ?", t)`:                       true,
		`run(f"git diff --quiet -- {path}")`:                                    true,
	} {
		if got, _ := read(t, "a.py", line+"\n").Locate(line, 1, 0); (got.Proves > 0) != proves {
			t.Errorf("%s gives %+v", line, got)
		}
	}
}
