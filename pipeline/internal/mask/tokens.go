package mask

import "slices"

// tokenShape is a kind of credential that plangate itself holds. These are known by their prefix, whatever their length.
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
	return a != nothing && (isAlphanumeric(c) || c == '_' || c == '-')
}

func (a alphabet) hasAll(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return !a.has(c) })
}

// run counts the bytes that text starts with.
func (a alphabet) run(text []byte) (length int) {
	for length < len(text) && a.has(text[length]) {
		length++
	}
	return length
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
