package pipeline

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

// inspection is a job's guardrails, which run beside its preview.
type inspection struct {
	job     *job
	site    guardrail.Target
	wanted  []config.Guardrail
	results []policy.Guardrail // one for each that is wanted
	running sync.WaitGroup
	valid   atomic.Bool // the built-in validate has passed
}

// stage is how far a job has to be before a guardrail can start.
type stage int

const (
	built stage = iota
	initialised
	planned
)

func stageOf(g config.Guardrail) stage {
	switch {
	case g.ReadsPlan():
		return planned
	case g.Name == "syntax-check" && len(g.Run) == 0:
		return built
	default:
		return initialised
	}
}

// inspect starts the guardrails that need only the workspace. The caller must call finish.
func (j *job) inspect(ctx context.Context) *inspection {
	in := &inspection{job: j, site: guardrail.Target{Runner: j.runner, Workspace: j.workspace, Scratch: j.scratch}}
	if j.root != nil {
		in.site.Terraform = &guardrail.TerraformTarget{Binary: j.root.Binary, Dir: j.root.Dir, VarFiles: j.root.VarFiles, Env: j.root.Env()}
	}
	if a := j.env.Ansible; a != nil {
		playbook := j.playbook()
		in.site.Ansible, in.site.AnsiblePlaybook = &playbook, j.path(a.Dir, a.Playbook)
	}
	if j.run.State == policy.Planning { // a drift check has no new code to judge
		in.wanted = slices.DeleteFunc(slices.Clone(j.env.Guardrails), func(g config.Guardrail) bool { return !j.run.InScope(g.Needs()) })
	}
	in.results = make([]policy.Guardrail, len(in.wanted))
	in.start(ctx, built)
	return in
}

// planned starts the guardrails that read the plan.
func (in *inspection) planned(ctx context.Context) error {
	if !slices.ContainsFunc(in.wanted, config.Guardrail.ReadsPlan) {
		return nil
	}
	j := in.job
	in.site.PlanJSON = filepath.Join(j.scratch, "plan.json")
	if err := j.root.WriteJSON(ctx, j.planFile(), in.site.PlanJSON); err != nil {
		return j.terraformFailed("The plan could not be read for the guardrails.", err)
	}
	in.start(ctx, planned)
	return nil
}

func (in *inspection) start(ctx context.Context, reached stage) {
	site := in.site
	for i, g := range in.wanted {
		if stageOf(g) != reached {
			continue
		}
		log, err := in.newLog(g.Name)
		if err != nil {
			in.results[i] = policy.Guardrail{Name: g.Name, Outcome: policy.GuardrailErrored, Error: err.Error()}
			continue
		}
		spec := guardrail.Spec{Name: g.Name, Run: g.Run, Dir: string(g.Dir), PlanOnStdin: g.ReadsPlan()}
		in.running.Go(func() {
			in.results[i] = guardrail.Run(ctx, site, spec, log)
			if g.Name == "validate" && len(g.Run) == 0 {
				in.valid.Store(in.results[i].Outcome == policy.GuardrailPassed)
			}
		})
	}
}

func (in *inspection) newLog(name string) (*os.File, error) {
	log, err := in.job.newLog()
	if err != nil {
		return nil, err
	}
	in.job.guardrailLogs = append(in.job.guardrailLogs, log)
	_, err = fmt.Fprintf(log, "\n== %s\n", name)
	return log, err
}

// finish waits for all that were started, and masks their words with what the plan has revealed meanwhile.
func (in *inspection) finish() []policy.Guardrail {
	in.running.Wait()
	results := slices.DeleteFunc(in.results, func(g policy.Guardrail) bool { return g.Name == "" })
	for i, g := range results {
		results[i].Error = in.job.mask.String(g.Error)
		for k, objection := range g.Violations {
			g.Violations[k].Text, g.Violations[k].File = in.job.mask.String(objection.Text), in.job.alias(in.job.configured, objection.File)
		}
	}
	return results
}
