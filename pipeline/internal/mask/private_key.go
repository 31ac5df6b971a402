package mask

import (
	"bytes"
	"regexp"
)

// privateKey follows a PEM block through a text. It is how many more lines may go by without a part of the key:
// other resources' output comes in between, and a heading with no key must not hide the rest of a plan.
type privateKey int

const keyPatience privateKey = 20

var (
	keyHeading = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----((?:\\+[nr]| )*)([\w+/=\\ :,.-]*)`)
	// keyLine is base64 alone, after a diff's sign or a log's prefix.
	keyLine = regexp.MustCompile(`(?:^[\s│>+~-]*|: +)["']?([A-Za-z0-9+/]+=*)(?:\\n)?["',]*\s*$|([A-Za-z0-9+/]{60,}=*)`)
	keyEnd  = []byte("-----END ")
)

// partsIn finds what a line has of a private key.
func (k *privateKey) partsIn(line []byte) (parts []span) {
	if *k > 0 {
		*k--
		body, _, ended := bytes.Cut(line, keyEnd)
		for _, at := range keyLine.FindAllSubmatchIndex(body, -1) {
			parts = append(parts, span{max(at[2], at[4]), max(at[3], at[5])})
			*k = keyPatience
		}
		if ended {
			*k = 0
		}
	}
	if !bytes.Contains(line, []byte("PRIVATE KEY")) {
		return parts
	}
	for _, at := range keyHeading.FindAllSubmatchIndex(line, -1) {
		body, _, ended := bytes.Cut(line[at[4]:at[5]], keyEnd)
		parts = append(parts, span{at[4], at[4] + len(body)})
		if !ended {
			*k = keyPatience
		}
	}
	return parts
}
