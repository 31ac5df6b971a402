package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/previewcode"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// galaxyFolder is inside the workspace, so that what was installed for the preview is sealed with it.
const galaxyFolder = previewcode.GalaxyFolder

func (s *Session) playbook() ansible.Playbook {
	a := s.env.Ansible
	pb := ansible.Playbook{
		Runner: s.runner, Binary: a.Binary, Root: s.workspace, Dir: s.path(a.Dir, "."), Scratch: s.scratch,
		Alias: s.hideHost, Secret: func(value string) { s.mask.Add(value) }, Diffs: a.ShowDiffs && !s.unmerged,
		Args: s.playbookFiles(), Mask: s.mask.String, Key: s.vault.KeyedHash,
	}
	if s.root != nil {
		pb.Runner.Env = slices.Concat(pb.Runner.Env, s.root.Env())
	}
	if len(s.requirementFiles()) > 0 {
		pb.Galaxy = filepath.Join(s.workspace, galaxyFolder)
	}
	for _, source := range a.Inventory {
		pb.Args = append(pb.Args, "--inventory="+source)
	}
	if a.VaultPasswordFile != "" && s.mayRead(a.VaultPasswordFile) {
		file := s.path(a.Dir, a.VaultPasswordFile)
		pb.Args = append(pb.Args, "--vault-password-file="+file)
		s.maskPasswordIn(file)
	}
	pb.Args = append(pb.Args, a.Args...)
	return pb
}

func (s *Session) playbookFiles() (files []string) {
	for _, file := range s.env.Ansible.Playbooks {
		files = append(files, s.path(s.env.Ansible.Dir, file))
	}
	return files
}

// maskPasswordIn skips a script that prints the password. A file that cannot be read is Ansible's to report.
func (s *Session) maskPasswordIn(file string) {
	if info, err := os.Stat(file); err == nil && info.Mode().Perm()&0o111 == 0 {
		password, _ := os.ReadFile(file)
		s.mask.Add(string(password))
	}
}

func (s *Session) requirementFiles() []string {
	return slices.DeleteFunc(s.env.Ansible.RequirementFiles(), func(file string) bool {
		info, err := os.Stat(s.path(s.env.Ansible.Dir, file))
		return err != nil || info.IsDir()
	})
}

func (s *Session) installRequirements(ctx context.Context) error {
	if !s.run.Scope.Ansible {
		return nil
	}
	files := s.requirementFiles()
	return s.installCached(files, func() error {
		for _, file := range files {
			if err := s.download(ctx, &s.runner, func() error { return s.playbook().Install(ctx, file) }); err != nil {
				return s.toolFailed(policy.LayerAnsible, "The Galaxy requirements could not be installed.", err)
			}
		}
		return nil
	})
}

// previewPlaybook ends the run if the playbook cannot load. Any other problem is left in the preview.
func (s *Session) previewPlaybook(
	ctx context.Context,
	plan *policy.Plan,
	check func(context.Context) (policy.Preview, error),
) (*policy.Preview, error) {
	preview, err := check(ctx)
	if mismatch, ok := errors.AsType[*outcome.Ending](err); ok {
		return nil, mismatch
	}
	absent := plan.CreatesMissingHosts(preview.Problem, s.state.Resources)
	if lack, ok := errors.AsType[*lackingOutput](err); ok {
		preview = policy.Preview{Problem: policy.InventoryFailed, Error: lack.Error()}
		err = nil
		absent = lack.empty && plan.Sets(lack.name)
	}
	if errors.Is(err, proc.ErrTimeout) { // a host that hangs may be what the plan repairs
		preview.Problem = policy.PlaybookFailed
		preview.Error = err.Error() + ". " + timeoutHint
		err = nil
	}
	if err != nil {
		return nil, s.toolFailed(policy.LayerAnsible, "The preview could not be made.", err)
	}

	// Ansible gives up on an inventory before it reads the playbook, and reads a later playbook only in its turn.
	failedAmongSeveral := preview.Problem == policy.PlaybookFailed && len(s.env.Ansible.Playbooks) > 1
	if preview.Problem == policy.InventoryFailed || preview.Problem == policy.NoHostReached || failedAmongSeveral {
		if problem, err := s.playbook().Loads(ctx); err != nil {
			return nil, s.toolFailed(policy.LayerAnsible, "The preview could not be made.", err)
		} else if problem != "" {
			preview.Problem = policy.PlaybookUnloadable
			preview.Error = problem
		}
	}
	switch advice := s.watchAdvice(preview.Error); {
	case preview.Problem == policy.PlaybookUnloadable:
		return nil, s.toolFailed(policy.LayerAnsible, "The playbook cannot be loaded.", errors.New(preview.Error))
	case preview.Problem == policy.NoHostReached && s.run.Request.Kind == policy.AskCatchUp:
		return nil, s.stillDown(preview)
	case absent:
		preview = policy.Preview{Absent: true, RanForReal: preview.RanForReal, Error: preview.Error}
	case advice != "":
		preview.Error += "\n" + advice
	}
	maskPreview(&preview, s.mask)
	s.job.Playbook.Annotate(&preview, s.stillWritten)
	if s.run.Request.NarrowsPlaybook() { // what was left out has not been dropped
		preview.Dropped = nil
	}
	if s.checksDrift() {
		preview.SetAsideConcealed()
	}
	return &preview, nil
}

// checksDrift tells a drift check by its stand-in for a run, which never enters a state.
func (s *Session) checksDrift() bool { return s.run.State == "" }

// stillWritten looks for a task's name in its file, which is all there is to go by for one that check mode never reaches.
func (s *Session) stillWritten(task policy.Task) bool {
	text, err := os.ReadFile(s.path(".", task.File))
	return err == nil && namesTask(string(text), task.Name)
}

// namesTask passes over comments, and over longer names that merely contain this one.
func namesTask(yaml, name string) bool {
	const before, after = `(?m)^(?:[^#\n]*[:{,-])?[ \t]*["']?`, `["']?[ \t]*(?:[:,}#\r]|$)`
	whole, err := regexp.Compile(before + regexp.QuoteMeta(name) + after)
	return err == nil && whole.MatchString(yaml)
}

func (s *Session) check(ctx context.Context) (policy.Preview, error) {
	return s.checkWith(ctx, s.playbook())
}

func (s *Session) checkWith(ctx context.Context, pb ansible.Playbook) (preview policy.Preview, err error) {
	pb.Acted = func(tasks []policy.Task) error {
		maskTasks(tasks, s.mask)
		return s.job.OnActed(context.WithoutCancel(ctx), tasks)
	}
	err = s.withOutputs(pb, func(pb ansible.Playbook) error {
		if pb, err = s.narrow(ctx, pb); err != nil {
			return err
		}
		preview, err = s.checkFleet(ctx, pb)
		return err
	})
	return preview, err
}

// maskPreview leaves the tasks' names alone: they come from Git, and hiding a word in one would give it away.
func maskPreview(p *policy.Preview, secrets *mask.Masker) {
	p.Error = secrets.String(p.Error)
	p.WhyLeftOut = secrets.String(p.WhyLeftOut)
	for i, warning := range p.Warnings {
		p.Warnings[i] = secrets.String(warning)
	}
	for _, tasks := range [][]policy.Task{p.Changed, p.Blind, p.RanForReal} {
		maskTasks(tasks, secrets)
	}
}

func maskTasks(tasks []policy.Task, secrets *mask.Masker) {
	for i, task := range tasks {
		tasks[i].Diff = secrets.String(task.Diff)
		for j, item := range task.Items { // again, since the plan may have brought more secrets
			task.Items[j].Label = secrets.String(item.Label)
		}
		tasks[i].DelegatedTo = nil
		for _, host := range task.DelegatedTo { // rendered, so it may come from the vault
			tasks[i].DelegatedTo = append(tasks[i].DelegatedTo, secrets.String(host))
		}
	}
}
