package config

import (
	"errors"
	"io"
	"os"

	"github.com/plangate/plangate/internal/yamllimit"
)

// maxSecretBytes is more than a program can be given in one variable.
const maxSecretBytes = 1 << 20

// readUpTo reads one byte past the limit, which shows that a file is too long without waiting for its end.
func readUpTo(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

// asMistake blames the line on which a limit was passed.
func asMistake(err error) error {
	if excess, ok := errors.AsType[*yamllimit.Excess](err); ok {
		return mistakeAt(excess.Line, "%v", excess)
	}
	return err
}

// checkInheritance counts the defaults as an alias in every environment.
func checkInheritance(defaults *node, environments int) error {
	if defaults.size()*environments > yamllimit.MaxValues {
		return mistakeAt(defaults.line, "defaults: given to each of %d environments, these pass the limit of %d keys and values", environments, yamllimit.MaxValues)
	}
	return nil
}

func (n *node) size() int {
	size := 1
	for _, item := range n.items {
		size += item.size()
	}
	for _, f := range n.fields {
		size += 1 + f.value.size()
	}
	return size
}
