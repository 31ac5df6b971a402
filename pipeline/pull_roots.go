package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// queueRoots is queue for a template, whose preview says which roots the pull request adds.
func (p *pullPreviewer) queueRoots(ctx context.Context, t *config.Template, pull github.OpenPull) (current bool, err error) {
	inputs := p.db.Store.KeyedHash(fmt.Append(nil, pull.Head, p.catalog.Config.Roots.Version, p.catalog.Node.Rules))
	last, err := p.db.Store.PullPreview(ctx, repoKey(t), pull.Number, t.Name)
	if err != nil || last != nil && last.Inputs == inputs {
		return err == nil, err
	}
	return false, p.enqueue(ctx, storage.PullRootsJob{Template: t.Name, Pull: pull.Number, Head: pull.Head, Inputs: inputs})
}

func repoKey(t *config.Template) string { return strings.ToLower(string(t.Sample.Repo)) }

// previewRoots runs none of a new root's code: its folder's name, which nobody has reviewed, would choose the secrets for that.
func (p *pullPreviewer) previewRoots(ctx context.Context, job storage.PullRootsJob) error {
	templates := p.catalog.Config.Templates
	i := slices.IndexFunc(templates, func(t *config.Template) bool { return t.Name == job.Template && t.Sample.PullRequests.Enabled })
	if i < 0 {
		return nil
	}
	t := templates[i]
	defer p.queued.Delete(job)
	pull, err := p.fetch(ctx, t.Name, job.Pull, job.Head)
	if pull == nil {
		return err
	}
	added, err := pull.NewRoots(ctx, t)
	if err != nil {
		return err
	}
	preview := &policy.PullPreview{Env: t.Name, Head: job.Head, Inputs: job.Inputs, Unaffected: true}
	if lines := foresee(p.catalog.Config, t, added); len(lines) > 0 {
		preview.Unaffected = false
		preview.Failure = &policy.Failure{
			Layer: policy.LayerGate, ByDesign: true, Detail: strings.Join(lines, "\n"),
			Summary: "A new root gets its settings and credentials only once it is merged, so its first plan is the one in Slack.",
		}
	}
	return p.store(ctx, repoKey(t), job.Pull, preview)
}

// foresee says what a template would make of new folders. It leaves out those that are excepted, or an environment already.
func foresee(c *config.Config, t *config.Template, dirs []string) (lines []string) {
	if len(dirs) == 0 {
		return nil
	}
	roots := c.Roots.Next("")
	survey, surveyed := roots.Surveys[t.Survey()]
	if !surveyed {
		return nil
	}
	for _, dir := range dirs {
		survey.Roots[dir] = policy.Root{Found: roots.Changes}
	}
	merged := c.With(roots)
	for _, dir := range dirs {
		name := t.NameOf(dir)
		refused := slices.IndexFunc(merged.Refused, func(r config.Refusal) bool { return r.Template == t && r.Dir == dir })
		if refused >= 0 {
			lines = append(lines, fmt.Sprintf("%q would be no environment: %s.", dir, merged.Refused[refused].Why))
		} else if merged.Environments[name] != nil && c.Environments[name] == nil {
			lines = append(lines, fmt.Sprintf("%s would become the environment %s.", dir, name))
		}
	}
	return lines
}
