package storage

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
)

// File names one of a run's sealed files.
type File string

// The first two hold secrets and are deleted when the run ends. The texts are masked before they are sealed.
const (
	PlanFile      File = "plan"
	WorkspaceFile File = "workspace"
	PlanText      File = "plan.txt"
	GuardrailLog  File = "guardrails.txt"
	ApplyLog      File = "apply.log"
	VerifyLog     File = "verify.log"
	ErroredState  File = "errored.tfstate"
)

// chunkSize bounds both the memory that a file takes and the time for which it holds the database.
const chunkSize = 1 << 20

// Seal encrypts what write writes and stores it with the run, in place of any earlier file of that name.
// It returns the SHA-256 of what was written.
func (s *Store) Seal(ctx context.Context, run int64, name File, write func(io.Writer) error) (string, error) {
	if _, err := s.exec(ctx, `DELETE FROM sealed_files WHERE run = $1 AND name = $2`, run, name); err != nil {
		return "", err
	}
	file := &chunks{ctx: ctx, store: s, run: run, name: name}
	buffered := bufio.NewWriterSize(file, chunkSize)
	sealed, err := age.Encrypt(buffered, s.key.Recipient())
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	if err := write(io.MultiWriter(sealed, sum)); err != nil {
		return "", err
	}
	if err := errors.Join(sealed.Close(), buffered.Flush()); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), file.insert(0, []byte{})
}

// Unseal passes a run's file to read, and returns the SHA-256 of all of it, however much was read.
func (s *Store) Unseal(ctx context.Context, run int64, name File, read func(io.Reader) error) (string, error) {
	if s.key == nil {
		return "", errors.New("reading sealed files needs the seal key: set PLANGATE_SEAL_KEY")
	}
	file := &chunks{ctx: ctx, store: s, run: run, name: name}
	if _, err := file.fetch(0); errors.Is(err, io.EOF) {
		return "", fmt.Errorf("%s of run %d: %w", name, run, ErrNotFound)
	} else if err != nil {
		return "", err
	}
	plain, err := age.Decrypt(file, s.key)
	if err != nil {
		return "", fmt.Errorf("%s of run %d is damaged: %w", name, run, err)
	}
	sum := sha256.New()
	if err := read(io.TeeReader(plain, sum)); err != nil {
		return "", err
	}
	if _, err := io.Copy(sum, plain); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// Files lists the sealed files that a run has.
func (r reader) Files(ctx context.Context, run int64) ([]File, error) {
	return column[File](ctx, r, `SELECT name FROM sealed_files WHERE run = $1 AND chunk = 0 ORDER BY name`, run)
}

// RunsWith lists the runs that have a sealed file of that name.
func (r reader) RunsWith(ctx context.Context, name File) ([]int64, error) {
	return column[int64](ctx, r, `SELECT run FROM sealed_files WHERE name = $1 AND chunk = 0`, name)
}

// chunks reads or writes one file's rows as a stream.
type chunks struct {
	ctx    context.Context
	store  *Store
	run    int64
	name   File
	last   int
	unread bytes.Reader
}

func (c *chunks) Write(data []byte) (int, error) {
	c.last++
	if err := c.insert(c.last, data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// insert refuses a plan or a workspace whose run ended meanwhile, as nothing would delete it again.
func (c *chunks) insert(chunk int, data []byte) error {
	outlivesRun := c.name != PlanFile && c.name != WorkspaceFile
	return c.store.Update(c.ctx, func(tx *Tx) error {
		stored, err := tx.exec(c.ctx, `INSERT INTO sealed_files (run, name, chunk, data)
			SELECT id, $2, $3, $4 FROM runs WHERE id = $1 AND (is_open OR $5)`, c.run, c.name, chunk, data, outlivesRun)
		if err == nil && !stored {
			return fmt.Errorf("run %d has ended", c.run)
		}
		return err
	})
}

func (c *chunks) Read(into []byte) (int, error) {
	if c.unread.Len() == 0 {
		data, err := c.fetch(c.last + 1)
		if err != nil {
			return 0, err
		}
		c.last++
		c.unread.Reset(data)
	}
	return c.unread.Read(into)
}

func (c *chunks) fetch(chunk int) (data []byte, err error) {
	err = c.store.db.QueryRowContext(c.ctx, `SELECT data FROM sealed_files WHERE run = $1 AND name = $2 AND chunk = $3`,
		c.run, c.name, chunk).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, io.EOF
	}
	return data, err
}
