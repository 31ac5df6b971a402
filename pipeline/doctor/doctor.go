package doctor

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/workspace"
)

// diagnosis is one look at all that a node depends on but Slack.
type diagnosis struct {
	checkup.Lines
	config   *config.Config
	secrets  *config.Secrets
	worker   bool
	hasGit   bool
	mask     *mask.Masker
	scratch  string
	progress func(doing string)

	stateOwners map[string]string // by a state's location: the first environment found there
	pinFaults   map[string]error
}

// Check checks a node's secrets, tools, storage and repositories, and unless it is a worker, its people on GitHub.
func Check(ctx context.Context, c *config.Config, survey config.Survey, worker bool, progress func(doing string)) checkup.Lines {
	d := &diagnosis{
		config:      c,
		secrets:     survey.Secrets,
		worker:      worker,
		mask:        mask.New(),
		progress:    progress,
		stateOwners: map[string]string{},
		pinFaults:   map[string]error{},
	}
	d.checkSecrets(survey.Readings)
	d.checkCredentials()
	var err error
	if d.scratch, err = os.MkdirTemp("", "plangate-doctor-"); err != nil {
		d.About(checkup.Tools, "").Fail("%v: set TMPDIR to a folder that can be written", err)
		d.About(checkup.Tools, "").Skip("tools, storage and GitHub: not checked without a temporary folder")
		return d.Lines
	}
	defer func() { _ = workspace.Remove(d.scratch) }() // it holds no secret
	d.checkTools(ctx)
	d.checkDataDir()
	d.checkDatabase(ctx)
	d.checkGitHub(ctx)
	return d.Lines
}

func (d *diagnosis) checkSecrets(readings []config.Reading) {
	var set []string
	for _, r := range readings {
		note := d.About(checkup.Secrets, r.Env)
		value := string(r.Value)
		d.mask.Add(value)
		switch {
		case r.Err != nil:
			note.Fail("%v", r.Err)
		case mask.New(value).String(value) == value:
			note.Warn("%s is too short or too common to mask, so logs in Slack would show it: make it longer or, if it is no secret, put it under env", r.Name)
		case !slices.Contains(set, r.Name):
			set = append(set, r.Name)
		}
	}
	for _, name := range set {
		d.About(checkup.Secrets, name).Pass("set")
	}
}

// environments returns those that this node deals with. One that serves reads every repository.
func (d *diagnosis) environments() (found []*config.Environment) {
	for _, name := range d.config.Names() {
		if env := d.config.Environments[name]; !d.worker || d.works(env) {
			found = append(found, env)
		}
	}
	return found
}

func (d *diagnosis) works(env *config.Environment) bool {
	return slices.Contains(d.secrets.Queues, string(env.Queue))
}

// words makes one line, with no secret in it, of an error that may quote a program or a service.
func (d *diagnosis) words(err error) string {
	return strings.Join(strings.Fields(d.mask.String(err.Error())), " ")
}
