package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Source is one node's access to its repositories. It outlives a reload.
type Source struct {
	GitHub  *github.Client
	Store   *storage.Store
	Log     *slog.Logger
	Metrics *metrics.Set
	Now     func() time.Time
	Surveys bool // it looks for the templates' roots, as a node that serves does

	repositories sync.Map // of *repository, by its mirror's folder
}

// NewGitHub returns a client for the configured GitHub. It makes no request.
func NewGitHub(c *config.Config, secrets *config.Secrets) (*github.Client, error) {
	return github.New(github.Options{
		APIURL: string(c.GitHub.APIURL), Token: string(secrets.GitHubToken),
		AppID: c.GitHub.AppID, AppKey: []byte(secrets.GitHubAppKey),
	})
}

// WaitForGitHub turns a failure to ask GitHub into a delay.
func WaitForGitHub(err error) error {
	d := &outcome.Delay{Why: "GitHub cannot be asked, so the gate stays shut. I keep trying. " + err.Error()}
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		d.After = limit.RetryAfter
	}
	return d
}

// Branches are those of one configuration, by the name of each environment and template.
type Branches map[string]*Branch

// Branches groups a catalog's environments by their branch.
func (s *Source) Branches(c *catalog.Catalog) Branches {
	shared := map[string]*Branch{}
	branches := Branches{}
	enter := func(name string, env *config.Environment) *Branch {
		dir := filepath.Join(c.Config.DataDir, "git", strings.ToLower(string(env.Repo)))
		if env.CloneURL != "" {
			dir += fmt.Sprintf("@%.6x", sha256.Sum256([]byte(env.CloneURL)))
		}
		key := dir + " " + env.Branch
		if shared[key] == nil {
			known, _ := s.repositories.LoadOrStore(dir, &repository{
				Repo: string(env.Repo), cloneURL: env.CloneURL, sendToken: SendsToken(env.CloneURL, string(c.Config.GitHub.APIURL)),
				apiURL:   string(c.Config.GitHub.APIURL),
				merged:   lazyMirror{dir: dir + ".git"},
				unmerged: lazyMirror{dir: dir + "@pulls.git"},
			})
			shared[key] = &Branch{
				repository: known.(*repository),
				source:     s,
				Name:       env.Branch,
				Key:        name,
				roots:      c.Config.Roots,
				memories:   map[string]*memory{},
			}
		}
		branches[name] = shared[key]
		return shared[key]
	}
	for _, env := range c.Environments {
		b := enter(env.Name, env.Environment)
		b.Environments = append(b.Environments, env)
		b.memories[env.Name] = newMemory(env)
	}
	for _, t := range c.Config.Templates {
		if s.Surveys {
			b := enter(t.Name, t.Sample)
			b.Templates = append(b.Templates, t)
		}
	}
	return branches
}

// Distinct returns each branch once, however many environments share it.
func (all Branches) Distinct() (distinct []*Branch) {
	for env, b := range all {
		if env == b.Key {
			distinct = append(distinct, b)
		}
	}
	return distinct
}

// SendsToken keeps our token from a clone_url on any other host than GitHub's.
func SendsToken(cloneURL, apiURL string) bool {
	clone, cloneErr := url.Parse(cloneURL)
	api, apiErr := url.Parse(apiURL)
	return cloneURL == "" || cloneErr == nil && apiErr == nil && clone.Scheme == api.Scheme &&
		(clone.Host == api.Host || "api."+clone.Host == api.Host)
}

// PinAccounts ties each login in `people` to its numeric id, so that renaming an account does not shed its authorship.
// The commits may tell of an account that has been renamed already.
func (s *Source) PinAccounts(ctx context.Context, people []policy.Person, commits []policy.Commit) error {
	pinned, err := s.Store.Accounts(ctx)
	if err != nil {
		return err
	}
	seen := policy.Accounts{}
	for _, commit := range commits {
		for _, who := range slices.Concat(commit.Authors, commit.Mergers) {
			seen[strings.ToLower(who.Login)] = max(who.ID, seen[strings.ToLower(who.Login)])
		}
	}
	for _, person := range people {
		for _, login := range slices.DeleteFunc(slices.Clone(person.Logins), func(l string) bool { return pinned[l] != 0 }) {
			id, found, err := s.GitHub.UserID(ctx, login)
			if err != nil {
				return WaitForGitHub(err)
			}
			if !found {
				id = seen[login]
			}
			if id == 0 {
				s.Log.Warn("GitHub does not know a login in people", "login", login)
			} else if err := s.Store.PinAccount(ctx, login, id); err != nil {
				return err
			}
		}
	}
	return nil
}
