package source

import (
	"bytes"
	"hash/maphash"
	"sort"
	"strconv"
	"strings"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/strip"
)

// Masked is a file as written, with the secrets masked that Read masks. A file without any, and one
// that is not text, is returned as it is.
func Masked(path string, raw []byte) []byte {
	src, err := strip.Decode(raw)
	if err != nil {
		return raw
	}
	masked := mask.Replace(src, secretsIn(path, src))
	if name, cells := codeCells(path, src); name != path { // a cell's code is seen as such only once it is decoded
		for _, cell := range cells {
			for _, s := range secretsIn(name, cell) {
				masked = bytes.ReplaceAll(masked, []byte(jsonEscaper.Replace(string(cell[s.Start:s.End]))), []byte(mask.Placeholder))
			}
		}
	}
	if bytes.Equal(masked, src) {
		return raw
	}
	return masked
}

var jsonEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func secretsIn(path string, src []byte) []strip.Span {
	if !mask.MayHold(path, src) {
		return nil
	}
	stripped, _ := strip.File(path, src) // without it, the rules for code and for prose both hold
	return mask.Find(path, src, stripped)
}

// hidden stands for the masked values on a line, so that a change to one is a change to the line.
// It is keyed anew in each process: it tells nothing of the values, and is of no use stored.
type hidden struct{ code, prose string }

var hiddenSeed = maphash.MakeSeed()

// hide masks a part of a text that starts after a number of lines, and moves what the stripper found to match.
// Stripped is nil if the part could not be stripped.
func (t *Text) hide(path string, src []byte, stripped *strip.Result, line int) ([]byte, *strip.Result) {
	secrets := mask.Find(path, src, stripped)
	if len(secrets) == 0 {
		return src, stripped
	}
	if t.hidden == nil {
		t.hidden = map[int]hidden{}
	}
	var prose cursor
	if stripped != nil {
		prose = stripped.Prose
	}
	done := 0
	for _, s := range secrets {
		line += bytes.Count(src[done:s.Start], []byte("\n"))
		done = s.Start
		h, sum := t.hidden[line+1], "\x00"+strconv.FormatUint(maphash.Bytes(hiddenSeed, src[s.Start:s.End]), 36)
		if prose.at(s.Start) {
			h.prose += sum
		} else {
			h.code += sum
		}
		t.hidden[line+1] = h
	}
	masked := mask.Replace(src, secrets)
	if stripped == nil {
		return masked, nil
	}
	moved := *stripped
	moved.Prose, moved.Literals = move(stripped.Prose, secrets), move(stripped.Literals, secrets)
	moved.Code = mask.Replace(stripped.Code, secrets)
	for _, s := range moved.Prose {
		blank := bytes.Repeat([]byte(" "), len(mask.Placeholder))
		copy(moved.Code[s.Start:s.End], bytes.ReplaceAll(moved.Code[s.Start:s.End], []byte(mask.Placeholder), blank))
	}
	return masked, &moved
}

// move returns where the spans are once the secrets are masked. A bound inside a secret goes to its end.
func move(spans, secrets []strip.Span) []strip.Span {
	growth := make([]int, len(secrets)+1)
	for i, s := range secrets {
		growth[i+1] = growth[i] + len(mask.Placeholder) - (s.End - s.Start)
	}
	to := func(offset int) int {
		n := sort.Search(len(secrets), func(i int) bool { return secrets[i].Start >= offset })
		if n > 0 {
			offset = max(offset, secrets[n-1].End)
		}
		return offset + growth[n]
	}
	moved := make([]strip.Span, len(spans))
	for i, s := range spans {
		moved[i] = strip.Span{Start: to(s.Start), End: to(s.End)}
	}
	return moved
}
