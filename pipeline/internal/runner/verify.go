package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/guardrail"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// longestOutputVariable keeps the variables well within what the kernel lets a program start with.
const longestOutputVariable = 4096

// Verify builds the workspace of a run that was applied, and runs the checks of `verify` side by side.
// The session has a preview's credentials.
func (s *Session) Verify(ctx context.Context, tree *git.Tree, watched *watch.Set) ([]policy.Guardrail, error) {
	if err := s.rebuild(ctx, tree, watched); err != nil {
		return nil, err
	}
	variables, err := s.verifyVariables()
	if err != nil {
		return nil, err
	}
	target := guardrail.Target{Runner: s.runner, Workspace: s.workspace, Scratch: s.scratch, Temp: s.temp}
	target.Runner.Env = slices.Concat(s.runner.Env, Environ(variables))
	if s.root != nil {
		target.Terraform = &guardrail.TerraformTarget{Env: s.root.Env()}
	}
	logs := make([]*os.File, len(s.env.Verify))
	for i := range logs {
		if logs[i], err = s.newLog(); err != nil {
			return nil, err
		}
	}
	results := make([]policy.Guardrail, len(s.env.Verify))
	var running sync.WaitGroup
	for i, check := range s.env.Verify {
		running.Go(func() { results[i] = try(ctx, target, check, logs[i]) })
	}
	running.Wait()
	s.maskResults(results)
	return results, s.sealLogs(ctx, storage.VerifyLog, logs...)
}

// rebuild also reads the state, which teaches the masker its secrets.
func (s *Session) rebuild(ctx context.Context, tree *git.Tree, watched *watch.Set) error {
	if err := workspace.Build(tree, watched, s.workspace); err != nil {
		return err
	}
	if err := workspace.AddHead(ctx, tree, s.workspace); err != nil {
		return err
	}
	if _, err := s.restoreWritten(ctx); err != nil || s.root == nil {
		return err
	}
	if _, err := s.initialise(ctx); err != nil {
		return err
	}
	if err := s.readState(ctx); err != nil {
		return err
	}
	if s.state.Lineage != s.run.Result.Lineage {
		return outcome.Stopped("The Terraform state is not the one that this run applied to.", "")
	}
	return nil
}

// verifyVariables says what was applied. A sensitive output is only in the file, since programs print their environment.
func (s *Session) verifyVariables() (map[string]string, error) {
	file := filepath.Join(s.scratch, "outputs.json")
	variables := map[string]string{
		"PLANGATE_ENV": s.env.Name, "PLANGATE_RUN": fmt.Sprint(s.run.ID), "PLANGATE_COMMIT": s.run.Commit, "PLANGATE_OUTPUTS": file,
	}
	outputs := map[string]terraform.Output{}
	for name, output := range s.state.Outputs {
		outputs[name] = output
		text := outputText(output.Value)
		if !output.Sensitive && len(text) <= longestOutputVariable && !strings.Contains(text, "\x00") {
			variables["PLANGATE_OUTPUT_"+strings.ReplaceAll(name, "-", "_")] = text
		}
	}
	text, err := json.Marshal(outputs)
	if err != nil {
		return nil, err
	}
	return variables, os.WriteFile(file, text, 0o600)
}

// try runs a check until it passes or has had its tries, since a service may need a moment to start.
func try(ctx context.Context, target guardrail.Target, check config.VerifyCheck, log *os.File) policy.Guardrail {
	target.Runner.Timeout = time.Duration(check.Timeout)
	for n := 1; ; n++ {
		fmt.Fprintf(log, "== %s, try %d of %d\n", check.Name, n, check.Tries)
		result := guardrail.Run(ctx, target, guardrail.Spec{Name: check.Name, Run: check.Run, Dir: string(check.Dir)}, log)
		if result.Outcome == policy.GuardrailPassed || n >= check.Tries {
			return result
		}
		select {
		case <-ctx.Done():
			return result
		case <-time.After(time.Duration(check.Interval)):
		}
	}
}
