package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// StillRunning reports whether a tool of the session that last had this folder has outlived the bot.
func (s *Session) StillRunning() bool { return proc.StillRunning(s.runningLockFile()) }

// Folder is where the session works.
func (s *Session) Folder() string { return s.home }

// Inspect reads the folder of an apply whose end nobody saw and, once its tools have stopped, seals what is worth
// keeping. sealed are the files that the run has already.
func (s *Session) Inspect(ctx context.Context, sealed []storage.File) policy.Inspection {
	found := policy.Inspection{Running: s.StillRunning()}
	if s.run.Plan != nil {
		found.Finished = terraformFinished(s.applyLog(policy.LayerTerraform), s.run.Plan)
	}
	if found.Running {
		return found
	}
	switch _, err := os.Stat(s.scratch); {
	case slices.Contains(sealed, storage.ApplyLog): // the tools had stopped, and only the outcome was lost
	case err != nil:
		found.Elsewhere = s.home
	default:
		s.salvageLog(ctx)
	}
	if _, err := s.sealWritten(ctx); err != nil {
		s.log.Warn("the files that an interrupted apply wrote are not kept", "run", s.run.ID, "error", err)
	}
	if rescued := s.rescueState(ctx); rescued != nil {
		found.Advice = rescued.Result.Failure.Next
	} else if slices.Contains(sealed, storage.ErroredState) {
		found.Advice = pushAdvice(s.env.Name)
	}
	found.ErroredState = found.Advice != ""
	return found
}

// salvageLog keeps the log only if the masker can learn again what it knew, and what the apply has added.
func (s *Session) salvageLog(ctx context.Context) {
	if _, unsaved := s.erroredState(); unsaved {
		return
	}
	logs := slices.DeleteFunc([]string{s.applyLog(policy.LayerTerraform), s.applyLog(policy.LayerAnsible)}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	_, err := s.recallCredentials()
	if err == nil && s.root != nil {
		err = s.readState(ctx)
	}
	if err == nil && s.root != nil && s.run.Scope.Terraform {
		err = s.root.MaskPlanSecrets(ctx, s.planFile())
	}
	if err == nil {
		err = s.sealLogFiles(ctx, storage.ApplyLog, logs)
	}
	if err != nil && ctx.Err() == nil {
		s.log.Warn("the log of an interrupted apply is not kept", "run", s.run.ID, "error", s.mask.String(err.Error()))
	}
}

// LockHolder builds the workspace, and returns Terraform's words on who holds the state's lock, or "" if it is free.
func (s *Session) LockHolder(ctx context.Context, tree *git.Tree, watched *watch.Set) (string, error) {
	if err := workspace.Build(tree, watched, s.workspace); err != nil {
		return "", err
	}
	if err := workspace.AddHead(ctx, tree, s.workspace); err != nil {
		return "", err
	}
	if _, err := s.initialise(ctx); err != nil {
		return "", err
	}
	log, err := s.newLog()
	if err != nil {
		return "", err
	}
	holder, err := s.root.ProbeLock(ctx, log)
	if err != nil {
		return "", s.terraformFailed("", err)
	}
	return s.mask.String(holder), nil
}

// applyLog has a fixed name, so that it can be found after a crash.
func (s *Session) applyLog(tool policy.Layer) string {
	return filepath.Join(s.scratch, string(tool)+".log")
}
