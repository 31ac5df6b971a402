package pipeline

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// galaxyFolder is inside the workspace, so that what was installed for the preview is sealed with it.
const galaxyFolder = ".plangate-galaxy"

func (j *job) playbook() ansible.Playbook {
	a := j.env.Ansible
	pb := ansible.Playbook{
		Runner: j.runner, Binary: a.Binary, Root: j.workspace, Dir: j.path(a.Dir, "."), Scratch: j.scratch,
		Alias: j.hideHost, Secret: func(value string) { j.mask.Add(value) }, Diffs: a.ShowDiffs && !j.speculative,
		Args: []string{j.path(a.Dir, a.Playbook)},
	}
	if j.root != nil {
		pb.Runner.Env = slices.Concat(pb.Runner.Env, j.root.Env())
	}
	if info, err := os.Stat(j.path(a.Dir, a.Requirements)); err == nil && !info.IsDir() {
		pb.Galaxy = filepath.Join(j.workspace, galaxyFolder)
	}
	for _, source := range a.Inventory {
		pb.Args = append(pb.Args, "--inventory="+source)
	}
	if a.VaultPasswordFile != "" && j.mayRead(a.VaultPasswordFile) {
		file := j.path(a.Dir, a.VaultPasswordFile)
		pb.Args = append(pb.Args, "--vault-password-file="+file)
		j.maskPasswordIn(file)
	}
	pb.Args = append(pb.Args, a.Args...)
	return pb
}

// maskPasswordIn skips a script that prints the password. A file that cannot be read is Ansible's to report.
func (j *job) maskPasswordIn(file string) {
	if info, err := os.Stat(file); err == nil && info.Mode().Perm()&0o111 == 0 {
		password, _ := os.ReadFile(file)
		j.mask.Add(string(password))
	}
}

func (j *job) installRequirements(ctx context.Context) error {
	if !j.run.Scope.Ansible {
		return nil
	}
	if pb := j.playbook(); pb.Galaxy != "" {
		if err := pb.Install(ctx, j.env.Ansible.Requirements); err != nil {
			return j.toolFailed(policy.LayerAnsible, "The Galaxy requirements could not be installed.", err)
		}
	}
	return nil
}

// previewPlaybook is G8. A playbook that cannot load ends the run; any other problem is left in the preview.
func (j *job) previewPlaybook(ctx context.Context, plan *policy.Plan, check func(context.Context) (policy.Preview, error)) (*policy.Preview, error) {
	preview, err := check(ctx)
	absent := plan.CreatesMissingHosts(preview.Problem, j.state.Resources)
	if lack, ok := errors.AsType[*lackingOutput](err); ok {
		preview, err = policy.Preview{Problem: policy.InventoryFailed, Error: lack.Error()}, nil
		absent = lack.empty && plan.Sets(lack.name)
	}
	if errors.Is(err, proc.ErrTimeout) { // a host that hangs may be what the plan repairs
		preview.Problem, preview.Error, err = policy.PlaybookFailed, err.Error()+". "+timeoutHint, nil
	}
	if err != nil {
		return nil, j.toolFailed(policy.LayerAnsible, "The preview could not be made.", err)
	}

	// Ansible gives up on an inventory before it reads the playbook.
	if preview.Problem == policy.InventoryFailed || preview.Problem == policy.NoHostReached {
		if problem, err := j.playbook().Loads(ctx); err != nil {
			return nil, j.toolFailed(policy.LayerAnsible, "The preview could not be made.", err)
		} else if problem != "" {
			preview.Problem, preview.Error = policy.PlaybookUnloadable, problem
		}
	}
	switch {
	case preview.Problem == policy.PlaybookUnloadable:
		return nil, j.toolFailed(policy.LayerAnsible, "The playbook cannot be loaded.", errors.New(preview.Error))
	case absent:
		preview = policy.Preview{Absent: true, RanForReal: preview.RanForReal, Error: preview.Error}
	case missingFile.MatchString(preview.Error):
		preview.Error += "\n" + watchHint
	}
	j.maskPreview(&preview)
	history, err := j.store.Environment(ctx, j.env.Name)
	if err == nil {
		history.Playbook.Annotate(&preview, j.stillWritten)
	}
	if j.checksDrift() {
		preview.SetAsideConcealed()
	}
	return &preview, err
}

// checksDrift tells a drift check by its stand-in for a run, which never enters a state.
func (j *job) checksDrift() bool { return j.run.State == "" }

// stillWritten looks for a task's name in its file, which is all there is to go by for one that check mode never reaches.
func (j *job) stillWritten(task policy.Task) bool {
	text, err := os.ReadFile(j.path(".", task.File))
	return err == nil && namesTask(string(text), task.Name)
}

// namesTask passes over comments, and over longer names that merely contain this one.
func namesTask(yaml, name string) bool {
	const before, after = `(?m)^(?:[^#\n]*[:{,-])?[ \t]*["']?`, `["']?[ \t]*(?:[:,}#\r]|$)`
	whole, err := regexp.Compile(before + regexp.QuoteMeta(name) + after)
	return err == nil && whole.MatchString(yaml)
}

// recheck is G12: the hosts may have changed while the card waited.
func (j *job) recheck(ctx context.Context) error {
	if !j.run.Preview.Recheckable() || !j.env.Ansible.Recheck {
		return nil
	}
	const failure = "Ansible's check passed for the card, and fails now."
	now, err := j.check(ctx)
	switch news := now.Exceeds(j.run.Preview); {
	case err != nil:
		return j.stale(policy.LayerAnsible, failure, j.mask.String(err.Error()))
	case now.Problem != "":
		return j.stale(policy.LayerAnsible, failure, j.mask.String(now.Error))
	case len(news) > 0:
		return j.stale(policy.LayerAnsible, "The playbook would now do more than was approved.", strings.Join(news, "\n"))
	default:
		return nil
	}
}

func (j *job) check(ctx context.Context) (policy.Preview, error) {
	return j.checkWith(ctx, j.playbook())
}

func (j *job) checkWith(ctx context.Context, pb ansible.Playbook) (preview policy.Preview, err error) {
	err = j.withOutputs(pb, func(pb ansible.Playbook) error {
		preview, err = pb.Check(ctx)
		return err
	})
	return preview, err
}

// maskPreview leaves the tasks' names alone: they come from Git, and hiding a word in one would give it away.
func (j *job) maskPreview(p *policy.Preview) {
	p.Error = j.mask.String(p.Error)
	for i, warning := range p.Warnings {
		p.Warnings[i] = j.mask.String(warning)
	}
	for _, tasks := range [][]policy.Task{p.Changed, p.Blind, p.RanForReal} {
		for i, task := range tasks {
			tasks[i].Diff = j.mask.String(task.Diff)
		}
	}
}
