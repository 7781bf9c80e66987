package strip

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"blind-review/pkg/strip/internal/grammar"
	"blind-review/pkg/strip/internal/lex"
)

// maxEmbedding bounds how deeply one language may nest in another.
const maxEmbedding = 8

// A job is the stripping of one file.
type job struct {
	name     string
	deadline time.Time
	depth    int
	rendered bool // the text is what a template renders, so it is not taken for a template again
}

// A file is a text in one language, with what is known of it so far.
type file struct {
	job
	src      []byte
	comments []lex.Span
	literals []lex.Span // sorted and disjoint
	kept     []lex.Span // the parts of comments that a toolchain executes
	prose    []lex.Span
	spared   []lex.Span // bytes of prose that are not blanked, because the code needs them
	masked   []byte
	indented bool
}

// errFault marks a reader that panicked.
var errFault = errors.New("internal fault")

// run is read with two guarantees that no single reader has to give: it returns by the deadline, and
// a fault costs one file instead of the process.
func (j job) run(lang *language, src []byte) (*file, error) {
	type outcome struct {
		file *file
		err  error
	}
	done := make(chan outcome, 1)
	src = bytes.Clone(src) // the reader may outlive the call
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- outcome{err: fmt.Errorf("%w: %v", errFault, p)}
			}
		}()
		f, err := j.read(lang, src)
		done <- outcome{f, err}
	}()
	timer := time.NewTimer(time.Until(j.deadline))
	defer timer.Stop()
	select {
	case o := <-done:
		return o.file, o.err
	case <-timer.C:
		return nil, grammar.ErrTimeout
	}
}

// read finds the prose and the literals of src, and of the code embedded in it.
func (j job) read(lang *language, src []byte) (*file, error) {
	if j.depth++; j.depth > maxEmbedding {
		return nil, &lex.Error{Reason: "languages nested too deeply"}
	}
	if time.Now().After(j.deadline) {
		return nil, grammar.ErrTimeout
	}
	src, markers := withoutConflictMarkers(src)
	var host *language
	if template := j.templateOver(lang, src); template != nil {
		lang, host = template, lang
	}
	r, err := j.settle(lang, src)
	if err != nil {
		return nil, err
	}
	f := &file{job: j, src: src, comments: lex.Merge(r.Comments), literals: lex.Merge(r.Literals), prose: r.Docs, indented: lang.indented}
	if err := f.checkConflicts(markers); err != nil {
		return nil, err
	}
	f.keepShebang()
	f.keepMarkers(lang)
	if lang.refine != nil {
		if err := lang.refine(f); err != nil {
			return nil, err
		}
	}
	for _, e := range r.Embeds {
		if err := f.embed(e); err != nil {
			return nil, err
		}
	}
	if lang.host != "" {
		if err := f.embedHost(lang, host, r); err != nil {
			return nil, err
		}
	}
	f.prose = append(f.prose, lex.Subtract(f.comments, lex.Merge(f.kept))...)
	f.literals = lex.Merge(f.literals)
	return f, nil
}

// mask returns the text with comments as spaces and literals as runs of quotes, so that its
// structure can be read with plain searches. Call it before adding literals.
func (f *file) mask() []byte {
	if f.masked == nil {
		f.masked = bytes.Clone(f.src)
		lex.Fill(f.masked, ' ', f.comments...)
		for _, s := range f.literals {
			for i := s.Start; i < s.End; i++ {
				f.masked[i] = '"'
			}
		}
	}
	return f.masked
}

func (f *file) text(s lex.Span) []byte { return f.src[s.Start:s.End] }

// closing returns the offset of the bracket that closes the one at offset open in a mask, or -1.
func closing(mask []byte, open int) int {
	level := 0
	for i := open; i < len(mask); i++ {
		switch mask[i] {
		case '(', '[', '{':
			level++
		case ')', ']', '}':
			if level--; level == 0 {
				return i
			}
		}
	}
	return -1
}
