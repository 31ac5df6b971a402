package mask

import (
	"bytes"
	"strings"
)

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
