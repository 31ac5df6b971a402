package mask

import (
	"bytes"
	"slices"
	"strings"
)

// tokenShape is a kind of credential that can be told by its look.
type tokenShape struct {
	prefix  string
	minBody int // so that advice which names the prefix, and words like highs_and_lows, stay readable
	body    alphabet
}

var tokenShapes = []tokenShape{
	{"xoxb-", 4, word},
	{"xoxp-", 4, word},
	{"xapp-", 4, word},
	{"ghp_", 4, word},
	{"github_pat_", 4, word},
	{"ghs_", 16, dottedWord},
	{"AGE-SECRET-KEY-", 4, word},
}

// alphabet is a set of bytes. Each includes those before it.
type alphabet int

const (
	nothing alphabet = iota
	word
	dottedWord
)

func (a alphabet) has(c byte) bool {
	if c == '.' {
		return a == dottedWord
	}
	return a != nothing && ('a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-')
}

func (a alphabet) hasAll(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return !a.has(c) })
}

// scanner masks one text, which may arrive in pieces. It looks for a secret at every byte,
// even inside another secret, so that overlapping ones leave nothing showing.
type scanner struct {
	masker  *Masker
	ansi    ansiState
	pending []byte   // not judged yet
	hidden  int      // how many of the next bytes belong to a secret already replaced
	token   alphabet // of the token being passed over, which may be of any length
}

// scan appends to out as much of the masked text as is certain.
func (s *scanner) scan(out, input []byte, last bool) []byte {
	s.masker.mu.RLock()
	defer s.masker.mu.RUnlock()
	text := s.ansi.strip(s.pending, input)
	i := 0
	for ; i < len(text); i++ {
		if s.hidden == 0 && s.token == nothing {
			plain := s.masker.tree.plain(text[i:])
			out = append(out, text[i:i+plain]...)
			i += plain
		}
		found := s.masker.tree.match(text[i:])
		if found.undecided && !last {
			break
		}
		if !s.token.has(text[i]) {
			s.token = nothing
		}
		switch {
		case s.hidden > 0 || s.token != nothing:
		case found.length > 0:
			out = append(out, replacement...)
		default:
			out = append(out, text[i])
		}
		s.hidden = max(s.hidden-1, found.length-1, 0)
		s.token = max(s.token, found.token)
	}
	s.pending = slices.Delete(text, 0, i)
	return out
}

// ansiState is how far into a terminal escape sequence a text is.
type ansiState int

const (
	inText ansiState = iota
	afterEscape
	inControl // colours and cursor movements
	inCommand // titles and links
)

const escape, bell = '\x1b', '\a'

func stripANSI(text string) string {
	if !strings.ContainsRune(text, escape) {
		return text
	}
	return string(new(ansiState).strip(nil, []byte(text)))
}

// strip appends input to out without its escape sequences. One that is left open ends with its line.
func (s *ansiState) strip(out, input []byte) []byte {
	if *s == inText && bytes.IndexByte(input, escape) < 0 {
		return append(out, input...)
	}
	for _, c := range input {
		switch {
		case c == escape:
			*s = afterEscape
		case *s == inText:
			out = append(out, c)
		case *s == afterEscape && (c == '[' || c == '('):
			*s = inControl
		case *s == afterEscape && c == ']':
			*s = inCommand
		case *s == inControl && ' ' <= c && c <= '?', *s == inCommand && c != bell && c != '\n':
		case *s == inControl && '@' <= c && c <= '~', *s == inCommand && c == bell, *s == afterEscape && c == '\\':
			*s = inText
		default:
			*s = inText
			out = append(out, c)
		}
	}
	return out
}
