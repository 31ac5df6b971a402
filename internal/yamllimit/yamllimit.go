package yamllimit

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/scanner"
	"github.com/goccy/go-yaml/token"
)

// The limits leave room for ten thousand environments.
const (
	MaxBytes   = 8 << 20
	MaxDepth   = 64
	MaxEntries = 20_000    // of one list or mapping
	MaxPath    = 1024      // bytes, in the keys that lead to one value
	MaxMarks   = 1_000_000 // of punctuation, which can be counted without the scanner
	MaxValues  = 2_000_000 // keys and values, with each alias counted as what it stands for
)

// Excess is a limit that the text goes beyond.
type Excess struct {
	Line int
	text string
}

func (e *Excess) Error() string { return e.text }

func excess(line int, format string, limit int) *Excess {
	return &Excess{Line: line, text: fmt.Sprintf(format, limit)}
}

// CheckSize returns an *Excess for a text that is too long. Reading MaxBytes+1 is enough to tell.
func CheckSize(text string) error {
	if len(text) > MaxBytes {
		return excess(1+strings.Count(text[:MaxBytes], "\n"), "the file passes the limit of %d MiB here", MaxBytes>>20)
	}
	return nil
}

// Check returns an *Excess for the first limit that text goes beyond. Syntax is left to the parser.
func Check(text string) error {
	if err := CheckSize(text); err != nil {
		return err
	}
	// The scanner cannot be stopped halfway, and takes hundreds of bytes for a token. So it gets ever longer beginnings.
	for length := 32 << 10; ; length *= 3 {
		if length > MaxMarks {
			if err := checkMarks(text); err != nil {
				return err
			}
		}
		m := measure{open: []level{{rank: bracket}}, anchors: map[string]int{}}
		for _, t := range scan(text[:min(length, len(text))]) {
			if err := m.take(t); err != nil {
				return err
			}
		}
		if length >= len(text) {
			return nil
		}
	}
}

// checkMarks bounds the tokens that the scanner would make of a long text.
func checkMarks(text string) error {
	marks := 0
	for i, r := range text {
		if strings.ContainsRune("[]{},:?*&!|>", r) || r <= ' ' && i > 0 && text[i-1] == '-' {
			marks++
		}
		if marks > MaxMarks {
			return excess(1+strings.Count(text[:i], "\n"), "the file passes the limit of %d brackets, colons and other marks here", MaxMarks)
		}
	}
	return nil
}

// scan stops at a mistake, since the parser refuses such a text before it builds anything.
func scan(text string) token.Tokens {
	var s scanner.Scanner
	s.Init(text)
	var all token.Tokens
	for {
		tokens, err := s.Scan()
		all.Add(tokens...)
		if err != nil {
			return all
		}
	}
}

// bracket is the rank of a level that no indentation closes.
const bracket = -1

// level is a list or mapping that is still open.
type level struct {
	rank    int // twice its column, and one more for a list, which may start in the column of its key
	entries int
	path    int
	anchors []anchor // those in its current entry
}

type anchor struct {
	name  string
	start int // the count of values before it
}

// measure follows the shape of a document through its tokens.
type measure struct {
	open    []level
	anchors map[string]int // how many values each stands for
	values  int
	labels  int // the anchors and tags in a row, each of which the parser nests in the last
}

func (m *measure) take(t *token.Token) error {
	switch t.Type {
	case token.CommentType:
	case token.AnchorType, token.TagType:
		m.labels++
	case token.SequenceStartType, token.MappingStartType:
		m.values++
		m.push(level{rank: bracket, entries: 1})
	case token.SequenceEndType, token.MappingEndType:
		m.closeAbove(bracket)
		m.pop()
	case token.CollectEntryType:
		m.closeAbove(bracket)
		m.nextEntry()
	case token.DocumentHeaderType:
		m.closeAbove(bracket)
	case token.SequenceEntryType:
		m.entry(2*t.Position.Column+1, "")
	case token.MappingKeyType:
		m.entry(2*t.Position.Column, "")
	case token.MappingValueType:
		m.key(t)
	default:
		m.word(t)
	}
	line := t.Position.Line
	switch {
	case len(m.open)-1 > MaxDepth, m.labels > MaxDepth:
		return excess(line, "this is nested deeper than the limit of %d levels", MaxDepth)
	case m.top().entries > MaxEntries:
		return excess(line, "this list or mapping passes the limit of %d entries", MaxEntries)
	case m.top().path > MaxPath:
		return excess(line, "this key and those above it pass the limit of %d bytes", MaxPath)
	case m.values > MaxValues:
		return excess(line, "the file passes the limit of %d keys and values here, counting what each alias stands for", MaxValues)
	default:
		return nil
	}
}

func (m *measure) word(t *token.Token) {
	switch t.PreviousType() {
	case token.AnchorType:
		m.top().anchors = append(m.top().anchors, anchor{name: t.Value, start: m.values})
		return
	case token.AliasType:
		m.values += m.anchors[t.Value]
	default:
		m.values++
	}
	m.labels = 0
}

func (m *measure) key(colon *token.Token) {
	key := colon
	if colon.Prev != nil && colon.Prev.Position.Line == colon.Position.Line {
		key = colon.Prev
	}
	m.entry(2*key.Position.Column, key.Value)
}

func (m *measure) entry(rank int, key string) {
	m.closeAbove(rank)
	if m.top().rank != rank {
		m.push(level{rank: rank})
	}
	m.nextEntry()
	m.top().path = m.open[len(m.open)-2].path + len(key)
}

func (m *measure) nextEntry() {
	m.endEntry()
	m.top().entries++
	m.labels = 0
}

func (m *measure) endEntry() {
	for _, a := range m.top().anchors {
		m.anchors[a.name] = m.values - a.start
	}
	m.top().anchors = nil
}

func (m *measure) top() *level { return &m.open[len(m.open)-1] }

func (m *measure) push(l level) {
	l.path = m.top().path
	m.open = append(m.open, l)
	m.labels = 0
}

// pop keeps the document's own level, whatever brackets are closed that were never opened.
func (m *measure) pop() {
	m.endEntry()
	m.open = m.open[:max(1, len(m.open)-1)]
}

func (m *measure) closeAbove(rank int) {
	for m.top().rank > max(rank, bracket) {
		m.pop()
	}
}
