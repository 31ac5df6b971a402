package planjson

import (
	"encoding/json"
	"errors"
	"io"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

var (
	errShape     = errors.New("a value of the wrong type")
	errNullEntry = errors.New("a null entry")
	errDepth     = errors.New("too much nesting")
)

// maxDepth bounds recursion through modules, as the decoder bounds its own.
const maxDepth = 1000

// likeEncodingJSON reads names, nulls and broken UTF-8 as encoding/json does, and so as other tools read the same plan.
var likeEncodingJSON = jsonv2.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
	jsonv2.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true), jsonv1.MergeWithLegacySemantics(true),
)

// planSource remembers a failed read, which inside a value the decoder would report as bad syntax.
type planSource struct {
	io.Reader
	failure error
}

func (s *planSource) Read(buffer []byte) (int, error) {
	n, err := s.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

// stream walks the objects and arrays that grow with a plan, so that only one of their entries is in memory at a time.
// Whatever it skips is still checked to be JSON.
type stream struct{ *jsontext.Decoder }

func newStream(r io.Reader) stream {
	return stream{jsontext.NewDecoder(r, likeEncodingJSON)}
}

func (s stream) decode(into any) error { return jsonv2.UnmarshalDecode(s.Decoder, into) }

// object calls field for each key, and field consumes the value. Null is an object with no keys.
func (s stream) object(field func(key string) error) error {
	return s.container('{', '}', func() error {
		key, err := s.ReadToken()
		if err != nil {
			return err
		}
		return field(key.String())
	})
}

// field consumes an object of which only one key matters.
func (s stream) field(name string, read func() error) error {
	return s.object(func(key string) error {
		if key == name {
			return read()
		}
		return s.SkipValue()
	})
}

// array calls element until the array ends, and element consumes one value. Null is an empty array.
func (s stream) array(element func() error) error { return s.container('[', ']', element) }

func (s stream) container(opening, closing jsontext.Kind, member func() error) error {
	token, err := s.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() != opening:
		return errShape
	case s.StackDepth() > maxDepth:
		return errDepth
	}
	return s.members(closing, member)
}

func (s stream) members(closing jsontext.Kind, member func() error) error {
	for s.PeekKind() != closing { // member meets any error that the peek did
		if err := member(); err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return err
}

// value decodes the next value whole, into what encoding/json would give with UseNumber.
func (s stream) value() (any, error) {
	token, err := s.ReadToken()
	switch token.Kind() {
	case '"':
		return token.String(), err
	case '0':
		return json.Number(token.String()), err
	case 't', 'f':
		return token.Bool(), err
	case '[':
		elements := []any{}
		err := s.members(']', func() error {
			element, err := s.value()
			elements = append(elements, element)
			return err
		})
		return elements, err
	case '{':
		fields := map[string]any{}
		return fields, s.members('}', func() error {
			key, err := s.ReadToken()
			if err == nil {
				name := key.String() // the next read ends the token's life
				fields[name], err = s.value()
			}
			return err
		})
	default:
		return nil, err
	}
}

// skipEntry consumes a value that fits in memory, faster than SkipValue.
func (s stream) skipEntry() error {
	_, err := s.ReadValue()
	return err
}

// decodeEntry decodes the next value, which must not be null, and hands it to use.
func decodeEntry[T any](s stream, use func(*T) error) error {
	var entry *T
	if err := s.decode(&entry); err != nil {
		return err
	}
	if entry == nil {
		return errNullEntry
	}
	return use(entry)
}

// decodeEntries is decodeEntry for each element of an array.
func decodeEntries[T any](s stream, use func(*T) error) error {
	return s.array(func() error { return decodeEntry(s, use) })
}
