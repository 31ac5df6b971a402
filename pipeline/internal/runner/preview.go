package runner

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Screen is shown the workspace once all is downloaded into it, and before any of that runs. It may refuse.
// Written is the code that came back with the files of earlier applies.
type Screen func(ctx context.Context, workspace string, written []policy.PreviewCode) error

// Preview builds the workspace, and asks the tools what they would do.
func (s *Session) Preview(ctx context.Context, tree *git.Tree, watched *watch.Set, screen Screen) (result policy.PreviewResult, err error) {
	if err := workspace.Build(tree, watched, s.workspace); err != nil {
		return result, err
	}
	if err := errors.Join(workspace.DateFiles(ctx, tree, watched, s.workspace), workspace.AddHead(ctx, tree, s.workspace)); err != nil {
		return result, err
	}
	written, err := s.restoreWritten(ctx)
	if err != nil {
		return result, err
	}
	if len(written) > 0 { // before any tool reads it
		if err := screen(ctx, s.workspace, written); err != nil {
			return result, err
		}
	}
	s.inRepository = func(path string) bool { return len(tree.Under(path)) > 0 }
	if s.root != nil { // first, as the version files decide what any shim runs
		if result.Engine, err = s.root.Version(ctx, s.env.Terraform.Binary != ""); err != nil {
			return result, s.terraformFailed("The engine's version could not be checked.", err)
		}
	}
	if err := s.installRequirements(ctx); err != nil {
		return result, err
	}
	if s.root != nil { // also for Ansible alone, whose inventory may come from the outputs
		if result.Unlocked, err = s.initialise(ctx); err != nil {
			return result, err
		}
	}
	if err := screen(ctx, s.workspace, written); err != nil {
		return result, err
	}
	if err := errors.Join(workspace.DateByContent(s.workspace, galaxyFolder), workspace.DateFolders(s.workspace)); err != nil {
		return result, err
	}
	if s.root != nil {
		if err := s.readState(ctx); err != nil {
			return result, err
		}
		if err := s.identifyState(ctx); err != nil {
			return result, err
		}
		result.State = s.identity
	}
	if s.run.Request.Kind == policy.AskUnlock {
		result.Recovery, err = s.examine(ctx)
		return result, err
	}
	guardrails := s.startGuardrails(ctx)
	defer func() { result.Guardrails = guardrails.finish() }()
	check := s.check
	if s.run.Scope.Terraform {
		log, err := s.newLog()
		if err != nil {
			return result, err
		}
		early := s.checkEarly(ctx, log, guardrails.valid.Load)
		defer early.stop()
		if result.Plan, err = s.plan(ctx, log); err != nil {
			return result, err
		}
		if err := guardrails.planned(ctx); err != nil {
			return result, err
		}
		check = early.result
	}
	if s.run.Scope.Ansible {
		result.Preview, err = s.previewPlaybook(ctx, result.Plan, check)
	}
	return result, err
}

func (s *Session) initialise(ctx context.Context) (unlocked bool, err error) {
	log, err := s.newLog()
	if err != nil {
		return false, err
	}
	var locked bool
	err = s.download(ctx, &s.root.Runner, func() (err error) {
		locked, err = s.root.Init(ctx, log)
		return err
	})
	if err != nil {
		return false, s.terraformFailed("The root could not be initialised.", err)
	}
	return !locked, s.restoreInUnit(ctx)
}

func (s *Session) readState(ctx context.Context) error {
	state, err := s.root.State(ctx)
	if err != nil {
		return s.terraformFailed("The state could not be read.", err)
	}
	s.state = state
	return nil
}

func (s *Session) identifyState(ctx context.Context) error {
	if s.unmerged {
		return nil
	}
	location, err := s.root.StateLocation()
	if err != nil {
		return s.terraformFailed("The state could not be read.", err)
	}
	s.identity = &policy.StateIdentity{Location: s.vault.KeyedHash([]byte(location)), Lineage: s.state.Lineage}
	return s.job.OnState(ctx, s.identity, terraform.Engine(s.root.Binary))
}

func (s *Session) plan(ctx context.Context, log *os.File) (*policy.Plan, error) {
	s.planLogs = append(s.planLogs, log)
	s.root.Request = s.run.Request
	plan, err := s.root.Plan(ctx, s.planFile(), log)
	if err != nil {
		return nil, s.terraformFailed("The plan failed.", err)
	}
	if unmatched := s.run.Request.Unmatched(&plan, s.state.Addresses); unmatched != nil {
		return nil, outcome.Failed(*unmatched)
	}
	if len(s.run.Request.Target) > 0 { // Terraform says so of every targeted plan, and OpenTofu of none
		plan.Incomplete = false
	}
	s.hideValues(&plan)
	return &plan, nil
}

// SealPreviewLogs keeps what the plan and the guardrails printed, whether or not they succeeded.
func (s *Session) SealPreviewLogs(ctx context.Context) error {
	return errors.Join(s.sealLogs(ctx, storage.PlanText, s.planLogs...), s.sealLogs(ctx, storage.GuardrailLog, s.guardrailLogs...))
}

// Save seals what the preview left, so that the apply gets exactly that, whatever runs here in between.
func (s *Session) Save(ctx context.Context) (saved policy.SavedHashes, err error) {
	if s.run.Scope.Terraform {
		if saved.Plan, err = s.sealFile(ctx, storage.PlanFile, s.planFile()); err != nil {
			return saved, err
		}
	}
	for _, file := range s.engineNotes() {
		if err := workspace.Enclose(s.workspace, file); err != nil {
			return saved, err
		}
	}
	saved.Workspace, err = s.vault.Seal(ctx, s.run.ID, storage.WorkspaceFile, func(w io.Writer) error {
		return workspace.Pack(w, s.workspace)
	})
	return saved, err
}
