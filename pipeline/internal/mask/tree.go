package mask

import (
	"bytes"
	"strings"
)

// A gap is a run of white space, and any gap matches any other. Terraform wraps its diagnostics at 78 columns,
// which cannot be turned off, and tools indent what they quote. maxGap bounds what a writer holds back.
const maxGap = 1024

func isGap(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// foldGaps trims text and makes each gap in it one space.
func foldGaps(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' && isGap(byte(r)) })
	return strings.Join(words, " ")
}

// tree is a radix tree, so that the cost of a match does not grow with the number of secrets.
type tree struct{ roots [256]*node }

type node struct {
	label    string
	initials []byte // of the children's labels
	children []*node
	secret   bool        // a secret ends here
	short    bool        // one ends here that counts only as a whole word
	inKeys   bool        // that secret is hidden in instance keys too
	token    *tokenShape // its prefix ends here
}

// insert returns the node at which key ends. The key is not empty and its gaps are folded.
func (t *tree) insert(key string) *node {
	if t.roots[key[0]] == nil {
		t.roots[key[0]] = &node{label: key}
	}
	n := t.roots[key[0]]
	for {
		shared := 0
		for shared < min(len(key), len(n.label)) && key[shared] == n.label[shared] {
			shared++
		}
		if shared < len(n.label) {
			rest := *n
			rest.label = n.label[shared:]
			*n = node{label: n.label[:shared], initials: []byte{rest.label[0]}, children: []*node{&rest}}
		}
		key = key[shared:]
		if key == "" {
			return n
		}
		if n.child(key[0]) == nil {
			n.initials = append(n.initials, key[0])
			n.children = append(n.children, &node{label: key})
		}
		n = n.child(key[0])
	}
}

func (n *node) child(initial byte) *node {
	if isGap(initial) {
		initial = ' '
	}
	if i := bytes.IndexByte(n.initials, initial); i >= 0 {
		return n.children[i]
	}
	return nil
}

// match is what a text starts with.
type match struct {
	length    int      // of the longest secret, or 0
	token     alphabet // if it is a token, which goes on while these bytes do
	inKeys    bool     // one of the secrets is hidden in instance keys too
	undecided bool     // more text could make it longer
}

// plain counts the first bytes of text at which no secret starts. It leaves the last one to match.
func (t *tree) plain(text []byte) (length int) {
	for ; length < len(text)-1; length++ {
		n := t.roots[text[length]]
		if n != nil && (len(n.label) == 1 || n.label[1] == ' ' || n.label[1] == text[length+1]) {
			break
		}
	}
	return length
}

func (t *tree) match(text []byte, startsWord bool) (found match) {
	at := 0
	for n := t.roots[text[0]]; n != nil; n = n.child(text[at]) {
		length, ok := n.consume(text[at:])
		at += length
		if !ok {
			found.undecided = found.undecided || at == len(text)
			break
		}
		if n.secret || n.short && startsWord && (at == len(text) || !isAlphanumeric(text[at])) {
			found.length = at
			found.inKeys = found.inKeys || n.inKeys
		}
		if n.token != nil {
			body := text[at:min(at+n.token.minBody, len(text))]
			if n.token.body.hasAll(body) {
				found.undecided = len(body) < n.token.minBody
				if !found.undecided {
					found.length = at
					found.token = n.token.body
					found.inKeys = true
				}
			}
		}
		if at == len(text) {
			found.undecided = found.undecided || n.short || len(n.children) > 0
			break
		}
	}
	return found
}

// consume returns how much of text agrees with the label, and whether that is all of the label.
func (n *node) consume(text []byte) (length int, ok bool) {
	for i := range len(n.label) {
		switch {
		case length == len(text):
			return length, false
		case n.label[i] == ' ' && isGap(text[length]):
			for end := min(length+maxGap, len(text)); length < end && isGap(text[length]); {
				length++
			}
		case n.label[i] == text[length]:
			length++
		default:
			return length, false
		}
	}
	return length, true
}

// hit is a known secret in a text.
type hit struct {
	span
	inKeys bool
}

// find returns the secrets that start in the first length bytes of text. It looks at every byte, even inside another
// secret, so that overlapping ones leave nothing showing. If a token reaches the end of those bytes, open is its alphabet.
func (t *tree) find(text []byte, length int) (hits []hit, open alphabet, undecided bool) {
	for i := 0; i < length; i++ {
		i += t.plain(text[i:length])
		found := t.match(text[i:], i == 0 || !isAlphanumeric(text[i-1]))
		undecided = undecided || found.undecided
		if found.length == 0 {
			continue
		}
		end := i + found.length
		if found.token != nothing {
			end = max(end, i+found.token.run(text[i:length]))
			if end >= length {
				open = max(open, found.token)
			}
		}
		hits = append(hits, hit{span{i, end}, found.inKeys})
	}
	return hits, open, undecided
}
