package mask

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/plangate/plangate/policy/planjson"
)

// MinLength is the fewest bytes that a value must have, without the space around it, to be masked.
// Hiding shorter ones, or true, false and null, would shred the text.
const MinLength = 4

const (
	replacement = "***"
	chunkSize   = 32 << 10 // how much of one large write is worked on at a time
)

// Masker replaces the secrets it knows, and anything shaped like one of our tokens, with ***.
// It is safe for concurrent use.
type Masker struct {
	mu     sync.RWMutex
	values map[string]bool // already added: a plan repeats each of its secrets many times
	tree   tree
}

// New returns a Masker that knows values.
func New(values ...string) *Masker {
	m := &Masker{values: map[string]bool{}}
	for _, shape := range tokenShapes {
		m.tree.insert(shape.prefix).token = &shape
	}
	m.Add(values...)
	return m
}

// Add teaches m more values, with the forms in which tools print them. Open writers learn them too.
func (m *Masker) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range values {
		m.add(value)
	}
}

func (m *Masker) add(value string) {
	if m.values[value] || !maskable(value) {
		return
	}
	m.values[value] = true
	m.addForms(value)
	for _, password := range slices.Compact(embeddedPasswords(value)) {
		m.addForms(password)
	}
	if trimmed := strings.TrimSpace(value); trimmed != value {
		m.add(trimmed)
	} else if value[0] == '{' || value[0] == '[' {
		// Terraform lays out a JSON string afresh, so its members appear without the rest.
		planjson.SensitiveValues(json.RawMessage(value), m.add)
	}
}

func (m *Masker) addForms(value string) {
	if !maskable(value) {
		return
	}
	for _, form := range slices.Compact(slices.Concat(escaped(value), encoded(value), lines(value), remnants(value))) {
		form = stripANSI(form)
		if maskable(form) {
			m.tree.insert(foldGaps(form)).secret = true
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

// Writer returns a writer that passes on to w what String would make of all its input. It holds back only
// an ending that may yet turn out to be a secret, until the next write or Close. Close does not close w.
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
