package policy

import (
	"encoding/json"
	"errors"
)

var (
	errPlanShape     = errors.New("a value of the wrong type")
	errPlanNullEntry = errors.New("a null entry")
	errPlanDepth     = errors.New("too much nesting")
)

// maxPlanDepth bounds recursion through modules, as encoding/json bounds its own.
const maxPlanDepth = 1000

// planStream walks the objects and arrays that grow with a plan, so that only one of their entries is in memory at a time.
type planStream struct {
	*json.Decoder
	depth  int
	opened int // objects and arrays so far
}

// object calls field for each key, and field consumes the value. Null is an object with no keys.
func (s *planStream) object(field func(key string) error) error {
	return s.container('{', func() error {
		token, err := s.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string) // the decoder accepts nothing else here
		return field(key)
	})
}

// field consumes an object of which only one key matters.
func (s *planStream) field(name string, read func() error) error {
	return s.object(func(key string) error {
		if key == name {
			return read()
		}
		return s.skip()
	})
}

// array calls element until the array ends, and element consumes one value. Null is an empty array.
func (s *planStream) array(element func() error) error { return s.container('[', element) }

func (s *planStream) container(open json.Delim, member func() error) error {
	switch token, err := s.Token(); {
	case err != nil || token == nil:
		return err
	case token != open:
		return errPlanShape
	case s.depth == maxPlanDepth:
		return errPlanDepth
	}
	s.opened++
	s.depth++
	defer func() { s.depth-- }()
	for s.More() {
		if err := member(); err != nil {
			return err
		}
	}
	_, err := s.Token()
	return err
}

// skip consumes a value of any size.
func (s *planStream) skip() error {
	for depth := 0; ; {
		token, err := s.Token()
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if err != nil || depth == 0 {
			return err
		}
	}
}

// skipEntry consumes a value that fits in memory, several times faster than skip.
func (s *planStream) skipEntry() error { return s.Decode(new(json.RawMessage)) }

// decodePlanEntry decodes the next value, which must not be null, and hands it to use.
func decodePlanEntry[T any](s *planStream, use func(*T) error) error {
	var entry *T
	if err := s.Decode(&entry); err != nil {
		return err
	}
	if entry == nil {
		return errPlanNullEntry
	}
	return use(entry)
}

// decodePlanEntries is decodePlanEntry for each element of an array.
func decodePlanEntries[T any](s *planStream, use func(*T) error) error {
	return s.array(func() error { return decodePlanEntry(s, use) })
}
