package mask

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/plangate/plangate/policy/planjson"
	"github.com/plangate/plangate/policy/secret"
)

// MinLength is the fewest bytes that a value must have, without the space around it, to be masked.
// Hiding shorter ones, or true, false and null, would shred the text. A named secret may have one byte less.
const MinLength = 4

const (
	replacement = "***"
	chunkSize   = 32 << 10 // how much of one large write is worked on at a time
)

// Masker replaces with *** the secrets that it knows, those with a well-known shape, and values whose names say secret.
// It leaves what an approver has to see. It is safe for concurrent use.
type Masker struct {
	mu        sync.RWMutex
	values    map[known]bool // already added: a plan repeats each of its secrets many times
	tree      tree
	resources map[string]bool // as type.name
	printed   map[string]bool // the addresses on the card
}

// origin is how a value came to be taken for a secret.
type origin int

const (
	marked origin = iota // it is kept with secrets, as plain settings often are
	named
	certain
)

type known struct {
	value  string
	origin origin
}

// New returns a Masker that knows values.
func New(values ...string) *Masker {
	m := &Masker{values: map[known]bool{}, resources: map[string]bool{}, printed: map[string]bool{}}
	for _, shape := range tokenShapes {
		m.tree.insert(shape.prefix).token = &shape
	}
	m.Add(values...)
	return m
}

// Add teaches m more secrets, with the forms in which tools print them. Open writers learn them too.
func (m *Masker) Add(values ...string) { m.learn(certain, values...) }

// AddMarked is Add for a value that Terraform marks sensitive, or that is in Ansible's vault.
func (m *Masker) AddMarked(value string) { m.learn(marked, value) }

// AddNamed is Add for a value whose name says that it is a secret.
func (m *Masker) AddNamed(value string) { m.learn(named, value) }

// AddWithin adds the secrets that a script, a settings file or a URL spells out.
func (m *Masker) AddWithin(text string) {
	for line := range bytes.Lines([]byte(text)) {
		for _, found := range spelledOut(line) {
			m.learn(named, string(line[found.start:found.end]))
		}
	}
}

// AddEnvironment adds the variables, given as NAME=value, whose names say secret.
func (m *Masker) AddEnvironment(env []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if name != "PWD" {
			secret.Walk(name, value, m)
		}
	}
}

func (m *Masker) learn(from origin, values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range values {
		m.add(value, from)
	}
}

func (m *Masker) add(value string, from origin) {
	if from == named && len(value) == MinLength-1 && !strings.ContainsFunc(value, unicode.IsSpace) {
		m.tree.insert(value).short = true
	}
	if m.values[known{value, from}] || !maskable(value) {
		return
	}
	m.values[known{value, from}] = true
	m.addForms(value, from)
	for _, password := range slices.Compact(embeddedPasswords(value)) {
		m.addForms(password, from)
	}
	if trimmed := strings.TrimSpace(value); trimmed != value {
		m.add(trimmed, from)
	} else if value[0] == '{' || value[0] == '[' {
		// Terraform lays out a JSON string afresh, so its members appear without the rest.
		planjson.SensitiveValues(json.RawMessage(value), func(member string) { m.add(member, from) })
	}
}

func (m *Masker) addForms(value string, from origin) {
	if !maskable(value) {
		return
	}
	inKeys := hiddenInKeys(value, from)
	for _, form := range slices.Compact(slices.Concat(escaped(value), encoded(value), lines(value), remnants(value))) {
		form = stripANSI(form)
		if maskable(form) {
			end := m.tree.insert(foldGaps(form))
			end.secret = true
			end.inKeys = end.inKeys || inKeys
		}
	}
}

func maskable(value string) bool {
	value = strings.TrimSpace(value)
	return len(value) >= MinLength && value != "true" && value != "false" && value != "null"
}

// String returns text without its secrets and ANSI codes.
func (m *Masker) String(text string) string {
	s := scanner{masker: m}
	return string(s.scan(nil, []byte(text), true))
}

// Writer returns a writer that passes on to w what String would make of all its input. It holds back an unfinished
// line, and one that may start a longer secret, until the next write or Close. Close does not close w.
func (m *Masker) Writer(w io.Writer) io.WriteCloser {
	return &writer{to: w, scanner: scanner{masker: m}}
}

type writer struct {
	to      io.Writer
	scanner scanner
	out     []byte
}

func (w *writer) Write(p []byte) (int, error) {
	written := 0
	for chunk := range slices.Chunk(p, chunkSize) {
		if err := w.pass(chunk, false); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

func (w *writer) Close() error { return w.pass(nil, true) }

func (w *writer) pass(chunk []byte, last bool) error {
	w.out = w.scanner.scan(w.out[:0], chunk, last)
	if len(w.out) == 0 {
		return nil
	}
	_, err := w.to.Write(w.out)
	return err
}

// Abridge shortens a text that has yet to be masked. It cuts between words, since a Masker would not know half a secret.
func Abridge(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return text[:max(0, strings.LastIndexFunc(text[:maxBytes], unicode.IsSpace))] + " …"
}
