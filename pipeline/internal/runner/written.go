package runner

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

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

// baselineFile is out of the tools' reach, and can be found after a crash.
func (s *Session) baselineFile() string {
	return filepath.Join(s.home, fmt.Sprintf("before-run-%d", s.run.ID))
}

// takeBaseline is the last step before an apply, so that nothing which a check left counts as written by it.
func (s *Session) takeBaseline(context.Context) error {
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

// sealWritten keeps what this apply and earlier ones wrote, however it ended.
func (s *Session) sealWritten(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	encoded, err := os.ReadFile(s.baselineFile())
	if err != nil {
		return err
	}
	var baseline workspace.Baseline
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&baseline); err != nil {
		return err
	}
	written, err := workspace.WrittenSince(baseline, s.workspace, s.env.WatchSpec.Generated)
	if err != nil {
		return err
	}
	last, err := s.vault.LastWritten(ctx, s.env.Name)
	if err != nil || last >= s.run.ID || last == 0 && written.Empty() {
		return err
	}
	if _, err := s.vault.Seal(ctx, s.run.ID, storage.WrittenFiles(s.env.Name), written.Pack); err != nil {
		return err
	}
	if err := s.vault.DropWritten(ctx, s.env.Name, s.run.ID); err != nil { // the next apply tries again
		s.log.Warn("cannot delete the files that earlier applies wrote", "env", s.env.Name, "error", err)
	}
	return nil
}
