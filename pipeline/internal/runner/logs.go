package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/storage"
)

// logLimit is the most that is kept of one log. A longer one loses its middle: stopping an apply for talking
// too much would do more harm.
const (
	logLimit = 100 << 20
	logTail  = 1 << 20
)

// newLog makes a file for a tool's raw output.
func (s *Session) newLog() (*os.File, error) { return s.keep(os.CreateTemp(s.scratch, "log")) }

func (s *Session) keep(file *os.File, err error) (*os.File, error) {
	if err == nil {
		s.files = append(s.files, file)
	}
	return file, err
}

func (s *Session) sealFile(ctx context.Context, name storage.File, path string) (string, error) {
	return s.vault.Seal(ctx, s.run.ID, name, func(w io.Writer) error { return s.copyFile(w, path) })
}

func (s *Session) sealLogs(ctx context.Context, name storage.File, logs ...*os.File) error {
	var paths []string
	for _, log := range logs {
		paths = append(paths, log.Name())
	}
	return s.sealLogFiles(ctx, name, paths)
}

// sealLogFiles masks last of all, when the masker knows every secret that the session brought to light.
func (s *Session) sealLogFiles(ctx context.Context, name storage.File, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := s.vault.Seal(context.WithoutCancel(ctx), s.run.ID, name, func(w io.Writer) error {
		if name == storage.PlanText {
			return s.writePlanText(w, paths)
		}
		return s.writeLogs(w, paths)
	})
	return err
}

// writePlanText drops the noise after masking, which may need the lines around a secret.
func (s *Session) writePlanText(w io.Writer, paths []string) error {
	masked, pipe := io.Pipe()
	defer func() { _ = masked.Close() }() // which stops the writer, and never fails
	go func() { pipe.CloseWithError(s.writeLogs(pipe, paths)) }()
	return terraform.Quiet(w, masked)
}

// writeLogs cuts after masking, so that no cut leaves half a secret.
func (s *Session) writeLogs(w io.Writer, paths []string) error {
	kept := &ends{to: w, head: logLimit - logTail, tail: logTail}
	masked := s.masker().Writer(kept)
	for _, path := range paths {
		if err := s.copyFile(masked, path); err != nil {
			return err
		}
	}
	return errors.Join(masked.Close(), kept.Close())
}

// copyFile follows no link out of the session's folder, which a tool may have put in a file's place.
func (s *Session) copyFile(w io.Writer, path string) error {
	inside, err := filepath.Rel(s.home, path)
	if err != nil {
		return err
	}
	file, err := os.OpenInRoot(s.home, inside)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return errors.Join(err, file.Close())
}

// ends passes on the first head bytes of a stream, and on Close the last tail bytes, where a failure would be.
type ends struct {
	to         io.Writer
	head, tail int
	last       []byte
	dropped    int
}

func (e *ends) Write(data []byte) (int, error) {
	passed := min(len(data), e.head)
	if _, err := e.to.Write(data[:passed]); err != nil {
		return 0, err
	}
	e.head -= passed
	e.last = append(e.last, data[passed:]...)
	if len(e.last) > 2*e.tail {
		e.trim()
	}
	return len(data), nil
}

func (e *ends) trim() {
	excess := max(len(e.last)-e.tail, 0)
	e.dropped += excess
	e.last = e.last[:copy(e.last, e.last[excess:])]
}

func (e *ends) Close() error {
	e.trim()
	if e.dropped > 0 {
		if _, err := fmt.Fprintf(e.to, "\n[plangate: the log is over 100 MB, so %d bytes are left out here]\n", e.dropped); err != nil {
			return err
		}
	}
	_, err := e.to.Write(e.last)
	return err
}
