// Package grammar finds the comments and literals of a source text with a tree-sitter grammar.
package grammar

/*
#include <stddef.h>

void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));

static void use_libc_allocator(void) { ts_set_allocator(NULL, NULL, NULL, NULL); }
*/
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"time"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"

	"blind-review/pkg/strip/internal/lex"
)

// ErrTimeout reports a parse that did not end by its deadline.
var ErrTimeout = errors.New("parsing took too long")

// The binding sends each malloc through a Go callback that calls malloc. Going there directly
// parses about half again as fast, and either side can free what the other allocated.
var useLibcAllocator = sync.OnceFunc(func() { C.use_libc_allocator() })

// A Grammar names a tree-sitter language and the node kinds that matter, separated by spaces.
type Grammar struct {
	language func() unsafe.Pointer
	comments string
	literals string
	holes    string // code inside a literal, where a comment is a comment again

	// fragile reports the texts that could make the grammar's scanner abort the process.
	fragile func(src []byte) bool

	once   sync.Once
	loaded *sitter.Language
	roles  []role // by node kind id
}

type role uint8

const (
	other role = iota
	comment
	literal
	hole
)

func (g *Grammar) load() {
	useLibcAllocator()
	g.loaded = sitter.NewLanguage(g.language())
	g.roles = make([]role, g.loaded.NodeKindCount())
	for id := range uint16(len(g.roles)) { //nolint:gosec // kind ids are 16 bits wide
		switch kind := g.loaded.NodeKindForId(id); {
		case kind == "" || !g.loaded.NodeKindIsNamed(id):
		case lex.Among(kind, g.comments):
			g.roles[id] = comment
		case lex.Among(kind, g.literals):
			g.roles[id] = literal
		case lex.Among(kind, g.holes):
			g.roles[id] = hole
		}
	}
}

// Read parses src. clean reports that the tree holds no error. A text that the grammar cannot be
// trusted to survive reads as empty and not clean.
func (g *Grammar) Read(src []byte, deadline time.Time) (r *lex.Reading, clean bool, err error) {
	if g.fragile != nil && g.fragile(src) {
		return &lex.Reading{}, false, nil
	}
	g.once.Do(g.load)
	left := time.Until(deadline).Microseconds()
	if left <= 0 {
		return nil, false, ErrTimeout
	}
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(g.loaded); err != nil {
		return nil, false, fmt.Errorf("load grammar: %w", err)
	}
	parser.SetTimeoutMicros(uint64(left)) //nolint:staticcheck // its replacement, a progress callback, leaks on every parse
	tree := parser.Parse(src, nil)
	if tree == nil {
		return nil, false, ErrTimeout
	}
	defer tree.Close()
	root := tree.RootNode()
	r, sound := g.walk(root, src)
	return r, sound && !root.HasError(), nil
}

// walk visits the tree without recursion. A comment directly inside a literal is a grammar's
// mistake: it is left out, and the tree is not sound.
func (g *Grammar) walk(root *sitter.Node, src []byte) (r *lex.Reading, sound bool) {
	cursor := root.Walk()
	defer cursor.Close()
	r, sound = &lex.Reading{}, true
	quoted := []bool{false} // for each open node, whether its children are the text of a literal
	for {
		node, inside := cursor.Node(), quoted[len(quoted)-1]
		kind := other
		if id := int(node.KindId()); id < len(g.roles) {
			kind = g.roles[id]
		}
		switch {
		case kind == comment && inside:
			sound = false
		case kind == comment:
			r.Comments = append(r.Comments, trim(src, spanOf(node)))
		case kind == literal:
			r.Literals = append(r.Literals, spanOf(node))
		}
		if kind != comment && cursor.GotoFirstChild() {
			quoted = append(quoted, kind == literal || inside && kind != hole)
			continue
		}
		for !cursor.GotoNextSibling() {
			if !cursor.GotoParent() {
				return r, sound
			}
			quoted = quoted[:len(quoted)-1]
		}
	}
}

func spanOf(n *sitter.Node) lex.Span {
	return lex.Span{Start: int(n.StartByte()), End: int(n.EndByte())} //nolint:gosec // offsets are 32 bits wide
}

// trim drops the leading space and the final line break that some grammars count as part of a comment.
func trim(src []byte, s lex.Span) lex.Span {
	s.End = min(s.End, len(src))
	s.Start = min(lex.SkipSpace(src, s.Start), s.End)
	for s.End > s.Start && (src[s.End-1] == '\n' || src[s.End-1] == '\r') {
		s.End--
	}
	return s
}
