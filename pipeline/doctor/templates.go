package doctor

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
)

// Expand returns the configuration with the environments that its templates would give at a first look, and says what they are.
func Expand(ctx context.Context, c *config.Config, secrets *config.Secrets, progress func(doing string)) (*config.Config, checkup.Lines) {
	d := &diagnosis{config: c, secrets: secrets, mask: mask.New(secrets.Own()...)}
	roots := policy.Roots{Surveys: map[string]policy.Survey{}}
	if len(c.Templates) > 0 {
		progress("Looking for the templates' roots")
		d.survey(ctx, roots.Surveys)
	}
	full := c.With(roots)
	counts := map[*config.Template]int{}
	for _, env := range full.Environments {
		if env.Origin != nil {
			counts[env.Origin.Template]++
		}
	}
	for _, t := range c.Templates {
		switch note := d.About(checkup.Config, t.Name); {
		case roots.Surveys[t.Survey()].Baseline == "":
			note.Skip("its environments: not checked until the branch can be fetched")
		case counts[t] == 0:
			note.Warn("it gives no environment: check that %s, from the top of the repository, matches roots on %s", t.Dir, t.Sample.Branch)
		default:
			note.Pass("%s gives %d of the environments", t.Dir, counts[t])
		}
	}
	for _, refusal := range full.Refused {
		d.About(checkup.Config, refusal.Template.Name).Warn("%s", refusal)
	}
	return full, d.Lines
}

// survey passes over a branch that cannot be read, since Check says why.
func (d *diagnosis) survey(ctx context.Context, into map[string]policy.Survey) {
	client, err := source.NewGitHub(d.config, d.secrets)
	if err != nil {
		return
	}
	scratch, err := os.MkdirTemp("", "plangate-doctor-")
	if err != nil {
		return
	}
	defer func() { _ = workspace.Remove(scratch) }() // it holds no secret
	in := &inquiry{diagnosis: d, client: client}
	for i, s := range d.branches() {
		if len(s.templates) == 0 {
			continue
		}
		asking, cancel := context.WithTimeout(ctx, checkup.Patience)
		head, err := in.locate(asking, s)
		cancel()
		if err != nil {
			continue
		}
		if tree, err := s.fetch(ctx, filepath.Join(scratch, strconv.Itoa(i)+".git")); err == nil {
			surveyTree(tree, head, s.templates, into)
			_ = tree.Close() // it was only read
		}
	}
}

func surveyTree(tree *git.Tree, head string, templates []*config.Template, into map[string]policy.Survey) {
	for _, t := range templates {
		dirs, err := source.Roots(tree, t)
		if err != nil {
			continue
		}
		survey := policy.Survey{Baseline: head, Roots: map[string]policy.Root{}}
		for _, dir := range dirs {
			survey.Roots[dir] = policy.Root{}
		}
		into[t.Survey()] = survey
	}
}
