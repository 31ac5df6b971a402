package proc

import (
	"bytes"
	"io"
	"os"
)

// Captured is the two files that a program writes its output to.
type Captured struct{ Stdout, Stderr *os.File }

// Capture makes the files in a private folder.
func Capture(scratch string) (c Captured, err error) {
	c.Stdout, err = os.CreateTemp(scratch, "stdout-")
	if err == nil {
		c.Stderr, err = os.CreateTemp(scratch, "stderr-")
	}
	if err != nil {
		c.Discard()
	}
	return c, err
}

// Discard closes and removes the files. What it cannot remove goes with their folder.
func (c Captured) Discard() {
	for _, file := range []*os.File{c.Stdout, c.Stderr} {
		if file != nil {
			_ = file.Close()
			_ = os.Remove(file.Name())
		}
	}
}

// excerptEnd is how much of each end of a long output is read.
const excerptEnd = 512 << 10

// Excerpt returns what a program wrote to file, less the middle if it is long.
// It cuts between lines, since the masker would not know half a secret.
func Excerpt(file *os.File) (string, error) {
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() <= 2*excerptEnd {
		all, err := io.ReadAll(io.NewSectionReader(file, 0, info.Size()))
		return string(all), err
	}
	head := make([]byte, excerptEnd)
	tail := make([]byte, excerptEnd)
	if _, err := file.ReadAt(head, 0); err != nil {
		return "", err
	}
	if _, err := file.ReadAt(tail, info.Size()-excerptEnd); err != nil {
		return "", err
	}
	_, tail, _ = bytes.Cut(tail, []byte("\n"))
	return string(head[:bytes.LastIndexByte(head, '\n')+1]) + "(the middle of this output is left out)\n" + string(tail), nil
}
