package runner

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/previewcode"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// restoreWritten brings back what earlier applies wrote, and returns the preview-time code that comes with it.
// Unmerged code gets none of it, since such files hold keys and passwords.
func (s *Session) restoreWritten(ctx context.Context) ([]policy.PreviewCode, error) {
	if s.unmerged {
		return nil, nil
	}
	run, err := s.vault.LastWritten(ctx, s.env.Name)
	if err != nil {
		return nil, err
	}
	if run == 0 {
		return nil, workspace.RestoreWritten(nil, s.workspace)
	}
	spec := previewcode.Spec{Spec: s.env.WatchSpec, Guardrails: s.env.Guardrails}
	committed, err := previewcode.InRepository(s.workspace, spec)
	if err != nil {
		return nil, err
	}
	_, err = s.vault.Unseal(ctx, run, storage.WrittenFiles(s.env.Name), func(r io.Reader) error {
		return workspace.RestoreWritten(r, s.workspace)
	})
	if err != nil {
		return nil, err
	}
	all, err := previewcode.InRepository(s.workspace, spec)
	added := slices.DeleteFunc(all.Code, func(code policy.PreviewCode) bool {
		return slices.ContainsFunc(committed.Code, func(c policy.PreviewCode) bool { return c.Digest == code.Digest })
	})
	return added, err
}

// restoreInUnit brings back what earlier applies wrote in a unit's cache. It is screened with the downloads.
func (s *Session) restoreInUnit(ctx context.Context) error {
	if s.unmerged || !s.root.IsUnit() {
		return nil
	}
	restore := func(r io.Reader) error { return workspace.RestoreInUnit(r, s.workspace, string(s.env.Terraform.Dir)) }
	run, err := s.vault.LastWritten(ctx, s.env.Name)
	if err != nil {
		return err
	}
	if run == 0 {
		return restore(nil)
	}
	_, err = s.vault.Unseal(ctx, run, storage.WrittenFiles(s.env.Name), restore)
	return err
}

// baselineFile is out of the tools' reach, and can be found after a crash.
func (s *Session) baselineFile() string {
	return filepath.Join(s.home, fmt.Sprintf("before-run-%d", s.run.ID))
}

// takeBaseline is the last step before an apply, so that nothing which the preview left counts as written by it.
func (s *Session) takeBaseline() error {
	baseline, err := workspace.TakeBaseline(s.workspace)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(baseline); err != nil {
		return err
	}
	return os.WriteFile(s.baselineFile(), encoded.Bytes(), 0o600)
}

// sealWritten keeps what this apply and earlier ones wrote, however it ended. Previews will read those files,
// so it withholds any that has a credential of the apply's.
func (s *Session) sealWritten(ctx context.Context) (withheld []string, err error) {
	ctx = context.WithoutCancel(ctx)
	written, err := s.writtenSinceBaseline()
	if err != nil || written == nil {
		return nil, err
	}
	given, err := s.recallCredentials()
	if err != nil {
		return nil, err
	}
	if withheld, err = written.Withhold(given.ApplyOnly); err != nil {
		return nil, err
	}
	last, err := s.vault.LastWritten(ctx, s.env.Name)
	if err != nil || last >= s.run.ID || last == 0 && written.Empty() {
		return withheld, err
	}
	if _, err := s.vault.Seal(ctx, s.run.ID, storage.WrittenFiles(s.env.Name), written.Pack); err != nil {
		return nil, err
	}
	if err := s.vault.DropWritten(ctx, s.env.Name, s.run.ID); err != nil { // the next apply tries again
		s.log.Warn("cannot delete the files that earlier applies wrote", "env", s.env.Name, "error", err)
	}
	return withheld, nil
}

// writtenSinceBaseline returns nil if no apply has begun in this folder.
func (s *Session) writtenSinceBaseline() (*workspace.Written, error) {
	encoded, err := os.ReadFile(s.baselineFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var baseline workspace.Baseline
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&baseline); err != nil {
		return nil, err
	}
	return workspace.WrittenSince(baseline, s.workspace, s.env.WatchSpec.Generated)
}

// keepWritten is sealWritten, and says what later runs will lack.
func (s *Session) keepWritten(ctx context.Context) (note string) {
	const mostNamed = 5
	switch withheld, err := s.sealWritten(ctx); {
	case err != nil:
		note = "The files that the apply wrote could not be kept, so later runs lack them: " + err.Error()
	case len(withheld) > mostNamed:
		withheld = append(withheld[:mostNamed], fmt.Sprint(len(withheld)-mostNamed, " more"))
		fallthrough
	case len(withheld) > 0:
		note = "Not kept for later runs, since a preview would find the apply's credentials there: " + strings.Join(withheld, ", ") + "."
	}
	return s.mask.String(note)
}
