package mask

import (
	"bytes"
	"slices"
)

// maxLine bounds what a writer holds back. A longer line is judged in parts.
const maxLine = chunkSize

// span is a part of a line.
type span struct{ start, end int }

// scanner masks one text, which may arrive in pieces, a line at a time.
type scanner struct {
	masker  *Masker
	ansi    ansiState
	pending []byte   // not judged yet
	hidden  int      // how many of the next bytes belong to a secret that began on an earlier line
	open    bool     // that secret's *** is the last thing written
	token   alphabet // of a token that goes on past the last part of a long line
	key     privateKey
	list    string // the attribute whose elements the lines are
	marks   []mark // reused
}

// scan appends to out as much of the masked text as is certain.
func (s *scanner) scan(out, input []byte, last bool) []byte {
	s.masker.mu.RLock()
	defer s.masker.mu.RUnlock()
	text := s.ansi.strip(s.pending, input)
	done := 0
	for done < len(text) {
		rest := text[done:]
		length, whole := lineLength(rest)
		if !whole && !last {
			break
		}
		found, token, undecided := s.masker.tree.find(rest, length)
		if undecided && !last {
			break
		}
		out = s.mask(out, rest[:length], found)
		if s.token.run(rest[:length]) < length {
			s.token = nothing
		}
		s.token = max(s.token, token)
		done += length
	}
	s.pending = slices.Delete(text, 0, done)
	return out
}

// lineLength ends a part of a long line between words, if it can.
func lineLength(text []byte) (length int, whole bool) {
	window := text[:min(len(text), maxLine)]
	if end := bytes.IndexByte(window, '\n'); end >= 0 {
		return end + 1, true
	}
	if len(window) < maxLine {
		return len(window), false
	}
	for _, separators := range []string{",", " \t"} {
		if end := bytes.LastIndexAny(window[maxLine/2:], separators); end >= 0 {
			return maxLine/2 + end + 1, true
		}
	}
	return maxLine, true
}

// mark is what becomes of a byte.
type mark byte

const (
	shown mark = iota
	hidden
	spared // it is in a secret, and is evidence too
)

func fill(marks []mark, part span, with mark) {
	for i := part.start; i < min(part.end, len(marks)); i++ {
		marks[i] = with
	}
}

// mask appends a line, in which these known secrets were found. They may run on past its end.
func (s *scanner) mask(out, line []byte, known []hit) []byte {
	var secrets []span
	carried := max(s.hidden, s.token.run(line))
	if carried > 0 && (s.open || len(bytes.Trim(line, layout)) > 0) { // or else it closes a list of evidence
		secrets = append(secrets, span{0, carried})
	}
	for _, found := range known {
		secrets = append(secrets, found.span)
	}
	s.hidden = max(0, s.hidden-len(line))
	for _, secret := range secrets {
		s.hidden = max(s.hidden, secret.end-len(line))
	}
	secrets = append(append(secrets, shapesIn(line)...), s.key.partsIn(line)...)
	labelled := spelledOut(line)
	s.followLists(line)
	if len(secrets) == 0 && len(labelled) == 0 {
		s.open = false
		return append(out, line...)
	}

	s.marks = append(s.marks[:0], make([]mark, len(line))...)
	if len(secrets) > 0 {
		s.masker.hide(s.marks, line, secrets, s.list)
	}
	// Where it stands as a password's value, nothing is evidence.
	for _, value := range labelled {
		fill(s.marks, value, hidden)
	}
	for i, c := range line {
		switch {
		case s.marks[i] != hidden:
			out = append(out, c)
		case !s.open:
			out = append(out, replacement...)
		}
		s.open = s.marks[i] == hidden
	}
	return out
}

// followLists notes whose elements come next, since Terraform gives each a line of its own.
func (s *scanner) followLists(line []byte) {
	line = bytes.TrimSpace(bytes.TrimSuffix(bytes.TrimSpace(line), []byte("# forces replacement")))
	if bytes.HasSuffix(line, []byte("[")) {
		name, _, _ := bytes.Cut(line, []byte("="))
		s.list = string(bytes.Trim(name, ` +-~":[`))
	} else if bytes.HasPrefix(line, []byte("]")) {
		s.list = ""
	}
}
