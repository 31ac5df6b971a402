package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/source"
)

// inquiry is a diagnosis's questions to GitHub. After a failure that all the rest would share, it asks no more.
type inquiry struct {
	*diagnosis
	client *github.Client
	ended  bool
}

var errInquiryEnded = errors.New("GitHub cannot be asked")

// remoteBranch is a branch, and the environments on it.
type remoteBranch struct {
	repo, branch, cloneURL string
	environments           []*config.Environment
	templates              []*config.Template
	address, token         string // for Git
}

func (s *remoteBranch) String() string { return s.repo + "@" + s.branch }

func (s *remoteBranch) has(wanted func(*config.Environment) bool) bool {
	return slices.ContainsFunc(s.environments, wanted)
}

func (d *diagnosis) branches() (branches []*remoteBranch) {
	of := func(env *config.Environment) *remoteBranch {
		i := slices.IndexFunc(branches, func(s *remoteBranch) bool {
			return strings.EqualFold(s.repo, string(env.Repo)) && s.branch == env.Branch && s.cloneURL == env.CloneURL
		})
		if i < 0 {
			i = len(branches)
			branches = append(branches, &remoteBranch{repo: string(env.Repo), branch: env.Branch, cloneURL: env.CloneURL})
		}
		return branches[i]
	}
	for _, env := range d.environments() {
		if config.IsPlaceholder(env.Repo) {
			d.skipFiles(env)
			continue
		}
		s := of(env)
		s.environments = append(s.environments, env)
	}
	for _, t := range d.config.Templates {
		if !config.IsPlaceholder(t.Sample.Repo) && (!d.worker || slices.ContainsFunc(d.secrets.Queues, t.Uses)) {
			s := of(t.Sample)
			s.templates = append(s.templates, t)
		}
	}
	return branches
}

func (d *diagnosis) checkGitHub(ctx context.Context) {
	d.progress("Asking GitHub")
	in := &inquiry{diagnosis: d, ended: true}
	// Without exactly one of the two, the secrets have their line already.
	if (d.secrets.GitHubToken == "") != (d.secrets.GitHubAppKey == "") {
		var err error
		if in.client, err = source.NewGitHub(d.config, d.secrets); err != nil {
			d.About(checkup.GitHub, "").Fail("%s", d.words(err))
		}
		in.ended = err != nil
	}
	var reached []*remoteBranch
	var unchecked []string
	for _, s := range d.branches() {
		switch found := in.checkAccess(ctx, s); {
		case in.ended:
			unchecked = []string{"repositories", "their files", "where state lives"}
		case found && d.hasGit:
			reached = append(reached, s)
		default:
			d.skipFiles(s.environments...)
		}
	}
	if !d.worker {
		in.checkPeople(ctx)
		in.checkTeams(ctx)
		if in.ended {
			unchecked = append(unchecked, "people on GitHub")
		}
	}
	if len(unchecked) > 0 {
		d.About(checkup.GitHub, "").Skip("%s: not checked until GitHub can be asked", strings.Join(unchecked, ", "))
	}
	d.checkBranches(ctx, reached)
}

func (in *inquiry) ask(ctx context.Context, question func(context.Context) error) error {
	if in.ended {
		return errInquiryEnded
	}
	ctx, cancel := context.WithTimeout(ctx, checkup.Patience)
	defer cancel()
	note := in.About(checkup.GitHub, "")
	switch err := question(ctx); {
	case github.Unauthorized(err) && in.config.GitHub.AppID != 0:
		note.Fail("PLANGATE_GITHUB_APP_KEY was refused: check that it is a key of the App with github.app_id, and this machine's clock")
	case github.Unauthorized(err):
		note.Fail("PLANGATE_GITHUB_TOKEN was refused: it is mistyped, expired or revoked, so make a new one")
	case github.Unavailable(err):
		note.Fail("GitHub is not answering at %s (%s): check github.api_url, the network and any proxy, or try later", in.config.GitHub.APIURL, in.words(err))
	default:
		return err
	}
	in.ended = true
	return errInquiryEnded
}

// checkAccess asks what the pipeline will, and reports whether the branch can be fetched.
func (in *inquiry) checkAccess(ctx context.Context, s *remoteBranch) bool {
	note := in.About(checkup.Repository, s.String())
	var readable []string
	can := func(what string, question func(context.Context) error) bool {
		err := in.ask(ctx, question)
		switch {
		case err == nil:
			readable = append(readable, what)
		case errors.Is(err, github.ErrActivityHidden):
			note.Warn(`%v, so some merges will be held as unverified: grant "Contents: read", or upgrade Enterprise Server`, err)
		case !errors.Is(err, errInquiryEnded):
			note.Fail("%s", strings.TrimPrefix(in.words(err), s.repo+": "))
		}
		return err == nil
	}
	var head string
	if !can("the branch", func(ctx context.Context) (err error) { head, err = in.locate(ctx, s); return err }) {
		return false
	}
	can("pull requests", func(ctx context.Context) error { return in.client.CanReadPulls(ctx, s.repo) })
	if s.has(func(env *config.Environment) bool { return len(env.RequiredChecks) > 0 }) {
		can("checks", func(ctx context.Context) error { return in.checkRequiredChecks(ctx, note, s, head) })
	}
	can("the activity log", func(ctx context.Context) error { return in.client.CanReadActivity(ctx, s.repo, s.branch) })
	note.Pass("the API shows %s", strings.Join(readable, ", "))
	if !in.worker && s.has(func(env *config.Environment) bool { return env.PullRequests.Enabled }) {
		note.Skip(`comments on pull requests: not checked, as that would post one; they take "Pull requests: write"`)
	}
	return true
}

// checkRequiredChecks warns of each check that is not on the head, if the token may be unable to see it.
func (in *inquiry) checkRequiredChecks(ctx context.Context, note checkup.Note, s *remoteBranch, head string) error {
	seen, err := in.client.Checks(ctx, s.repo, head)
	hidden := in.client.HiddenChecks(s.repo)
	if err != nil || hidden == "" {
		return err
	}
	for _, env := range s.environments {
		for _, required := range env.RequiredChecks {
			if _, found := seen[required.Name]; !found {
				note.Warn("the check %s is not to be seen on the head. %s", required.Name, hidden)
			}
		}
	}
	return nil
}

// locate finds the branch's head, and the way for Git to fetch it.
func (in *inquiry) locate(ctx context.Context, s *remoteBranch) (head string, err error) {
	if s.address, err = in.client.CloneURL(ctx, s.repo); err != nil {
		return "", err
	}
	if s.cloneURL != "" {
		s.address = s.cloneURL
	}
	if source.SendsToken(s.cloneURL, string(in.config.GitHub.APIURL)) {
		if s.token, err = in.client.GitToken(ctx, s.repo); err != nil {
			return "", err
		}
		in.mask.Add(s.token)
	}
	return in.client.Head(ctx, s.repo, s.branch, "")
}

func (in *inquiry) checkPeople(ctx context.Context) {
	for _, person := range in.config.People {
		for _, login := range person.GitHub {
			if !config.IsPlaceholder(login) {
				in.checkLogin(ctx, in.About(checkup.People, string(person.GitHub[0])), string(login))
			}
		}
	}
}

func (in *inquiry) checkLogin(ctx context.Context, note checkup.Note, login string) {
	var account github.Account
	err := in.ask(ctx, func(ctx context.Context) (err error) {
		account, err = in.client.Account(ctx, login)
		return err
	})
	switch {
	case errors.Is(err, errInquiryEnded):
	case err != nil:
		note.Fail("%s", in.words(err))
	case !account.Found:
		note.Fail("GitHub has no account %s: copy the login from the address of their profile", login)
	case !account.Person:
		note.Fail("%s is not a person's account on GitHub: give the login that opens their pull requests", login)
	case account.Name != "":
		note.Pass("%s (%s) on GitHub", login, account.Name)
	default:
		note.Pass("%s on GitHub", login)
	}
}
