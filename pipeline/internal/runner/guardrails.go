package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/guardrail"
	"github.com/plangate/plangate/policy"
)

// guardrails are those of one session, which run beside its preview.
type guardrails struct {
	session *Session
	target  guardrail.Target
	wanted  []config.Guardrail
	results []policy.Guardrail // one for each that is wanted
	running sync.WaitGroup
	valid   atomic.Bool // the built-in validate has passed
}

// startGuardrails starts the guardrails that do not read the plan. The caller must call finish.
func (s *Session) startGuardrails(ctx context.Context) *guardrails {
	target := guardrail.Target{Runner: s.withoutToken(s.runner), Workspace: s.workspace, Scratch: s.scratch, Temp: s.temp}
	r := &guardrails{session: s, target: target}
	if s.root != nil {
		r.target.Terraform = &guardrail.TerraformTarget{
			Binary:   s.root.Binary,
			Dir:      s.root.WorkDir(),
			VarFiles: s.root.VarFiles,
			Env:      s.root.Env(),
		}
	}
	if s.env.Ansible != nil {
		playbook := s.playbook()
		playbook.Runner = s.withoutToken(playbook.Runner)
		r.target.Ansible = &playbook
		r.target.AnsiblePlaybooks = s.playbookFiles()
	}
	if s.run.State == policy.Planning && s.run.Request.Kind != policy.AskUnlock { // a drift check has no new code to judge
		r.wanted = slices.DeleteFunc(slices.Clone(s.env.Guardrails), func(g config.Guardrail) bool { return !s.run.InScope(g.Needs()) })
	}
	r.results = make([]policy.Guardrail, len(r.wanted))
	r.start(ctx)
	return r
}

// planned starts the guardrails that read the plan.
func (r *guardrails) planned(ctx context.Context) error {
	if !slices.ContainsFunc(r.wanted, config.Guardrail.ReadsPlan) {
		return nil
	}
	s := r.session
	r.target.PlanJSON = filepath.Join(s.scratch, "plan.json")
	if err := s.root.WriteJSON(ctx, s.planFile(), r.target.PlanJSON); err != nil {
		return s.terraformFailed("The plan could not be read for the guardrails.", err)
	}
	r.start(ctx)
	return nil
}

// start starts the guardrails that read the plan if there is one by now, and otherwise the rest.
func (r *guardrails) start(ctx context.Context) {
	target := r.target
	for i, g := range r.wanted {
		if g.ReadsPlan() != (target.PlanJSON != "") {
			continue
		}
		log, err := r.newLog(g.Name)
		if err != nil {
			r.results[i] = policy.Guardrail{Name: g.Name, Outcome: policy.GuardrailErrored, Error: err.Error()}
			continue
		}
		spec := guardrail.Spec{Name: g.Name, Run: g.Run, Dir: string(g.Dir), PlanOnStdin: g.ReadsPlan()}
		r.running.Go(func() {
			r.results[i] = guardrail.Run(ctx, target, spec, log)
			if g.Name == "validate" && len(g.Run) == 0 {
				r.valid.Store(r.results[i].Outcome == policy.GuardrailPassed)
			}
		})
	}
}

func (r *guardrails) newLog(name string) (*os.File, error) {
	log, err := r.session.newLog()
	if err != nil {
		return nil, err
	}
	r.session.guardrailLogs = append(r.session.guardrailLogs, log)
	_, err = fmt.Fprintf(log, "\n== %s\n", name)
	return log, err
}

// finish waits for all that were started, and masks their words with what the plan has revealed meanwhile.
func (r *guardrails) finish() []policy.Guardrail {
	r.running.Wait()
	results := slices.DeleteFunc(r.results, func(g policy.Guardrail) bool { return g.Name == "" })
	r.session.maskResults(results)
	return results
}

func (s *Session) maskResults(results []policy.Guardrail) {
	for i, g := range results {
		results[i].Error = s.mask.String(g.Error)
		for k, violation := range g.Violations {
			g.Violations[k].Text = s.mask.String(violation.Text)
			g.Violations[k].File = s.alias(s.configured, violation.File)
		}
	}
}
