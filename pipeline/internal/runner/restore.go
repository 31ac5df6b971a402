package runner

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Restore brings back what the preview left, and refuses it unless it is what was approved.
func (s *Session) Restore(ctx context.Context) (err error) {
	if s.run.NodeFingerprint != s.env.NodeFingerprint {
		return s.stale(policy.LayerGate, "This node has other secrets, or another data_dir, than the one that made the preview.", "")
	}
	var saved policy.SavedHashes
	saved.Workspace, err = s.vault.Unseal(ctx, s.run.ID, storage.WorkspaceFile, func(r io.Reader) error {
		return workspace.Unpack(r, s.workspace)
	})
	if err == nil && s.run.Scope.Terraform {
		saved.Plan, err = s.vault.Unseal(ctx, s.run.ID, storage.PlanFile, func(r io.Reader) error {
			file, err := os.OpenFile(s.planFile(), os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			_, err = io.Copy(file, r)
			return errors.Join(err, file.Close())
		})
	}
	const next = "Find out what happened to plangate's storage. Plan again makes a fresh run."
	switch {
	case err != nil:
		return outcome.Failed(policy.Failure{
			Layer: policy.LayerGate, Detail: err.Error(), Next: next,
			Summary: "What was approved could not be restored, so its digest cannot be verified.",
		})
	case s.run.DigestOf(saved, s.env.SettingsHash) != s.run.Digest:
		return outcome.Stopped("What is stored for this run no longer matches the digest that was approved.", next)
	}
	for _, file := range s.engineNotes() {
		err = errors.Join(err, workspace.TakeOut(s.workspace, file))
	}
	return errors.Join(err, workspace.DateFolders(s.workspace))
}

// StartAfresh restores the run once more, in new folders at the old paths. The sandbox goes by the folder and not by its path,
// so a program that the recheck has left running can neither read what the apply is given nor change what it runs.
func (s *Session) StartAfresh(ctx context.Context) error {
	if err := s.makeFolders(); err != nil {
		return err
	}
	return s.Restore(ctx)
}

// engineNotes are files outside the workspace that are sealed with it.
func (s *Session) engineNotes() []string {
	if s.root == nil {
		return nil
	}
	return s.root.Notes(s.planFile())
}

// Lacks returns one of these files that the restored workspace does not have, or "".
func (s *Session) Lacks(files []git.Entry) string {
	for _, file := range files {
		// Init removes a .terraform that was committed, and files from outputs are removed after each use.
		removed := strings.Contains(file.Path, ".terraform/") || slices.Contains(s.env.WatchSpec.Generated, file.Path)
		if _, err := os.Lstat(s.path(".", file.Path)); errors.Is(err, fs.ErrNotExist) && !removed {
			return file.Path
		}
	}
	return ""
}

// Recheck makes a restored workspace ready, and makes sure that nothing has changed since the preview.
func (s *Session) Recheck(ctx context.Context) error {
	// The server's files are looked at before the playbook's check runs them, and again since that may take long.
	for _, step := range []func(context.Context) error{s.recheckServerFiles, s.recheckState, s.recheckPlaybook, s.recheckServerFiles} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) recheckServerFiles(context.Context) error {
	edited, err := s.editedServerFiles()
	if edited != "" {
		return s.stale(policy.LayerGate, edited, "")
	}
	return err
}

// reinitialise gets the providers back.
func (s *Session) reinitialise(ctx context.Context) error {
	if s.root == nil {
		return nil
	}
	log, err := s.newLog()
	if err != nil {
		return err
	}
	if err := s.root.Reinit(ctx, log); err != nil {
		return s.terraformFailed("The root could not be initialised.", err)
	}
	return nil
}

// recheckState also teaches the masker the plan's secrets.
func (s *Session) recheckState(ctx context.Context) error {
	if s.root == nil {
		return nil
	}
	if err := s.reinitialise(ctx); err != nil {
		return err
	}
	if err := s.readState(ctx); err != nil {
		return err
	}
	if s.state.Lineage != s.run.Lineage {
		return s.stale(policy.LayerGate, "The Terraform state is not the one that this run was previewed against.", "")
	}
	if err := s.identifyState(ctx); err != nil || !s.run.Scope.Terraform {
		return err
	}
	if err := s.root.MaskPlanSecrets(ctx, s.planFile()); err != nil {
		return s.terraformFailed("The saved plan could not be read.", err)
	}
	return nil
}

// recheckPlaybook is needed because the hosts may have changed while the card waited.
func (s *Session) recheckPlaybook(ctx context.Context) error {
	if !s.run.Preview.Recheckable() || !s.env.Ansible.Recheck {
		return nil
	}
	const failure = "Ansible's check now fails where it passed for the card."
	now, err := s.check(ctx)
	switch news := now.Exceeds(s.run.Preview); {
	case err != nil:
		return s.stale(policy.LayerAnsible, failure, s.mask.String(err.Error()))
	case now.FailsAnew(s.run.Preview):
		return s.stale(policy.LayerAnsible, failure, s.mask.String(now.Error))
	case len(news) > 0:
		return s.stale(policy.LayerAnsible, "The playbook would now do more than was approved.", strings.Join(news, "\n"))
	default:
		return nil
	}
}
