package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v66/github"
)

// Options say where GitHub is and how to sign in: with Token, or with AppID and AppKey.
type Options struct {
	APIURL string
	Token  string
	AppID  int64
	AppKey []byte // PEM
}

// Client is safe for concurrent use.
type Client struct {
	baseURL  *url.URL
	throttle *throttle
	token    string
	app      *ghinstallation.AppsTransport // nil with a token
	pages    pageCache
	denials  sync.Map // when each denial was met

	writing   chan struct{} // a lock on lastWrite, for which a caller can give up waiting
	lastWrite time.Time

	mu    sync.Mutex
	repos map[string]repository
}

// repository is what is remembered about one repository, and the way to ask for more.
type repository struct {
	owner, name  string
	id           int64
	cloneURL     string
	installation int64
	api          *github.Client
	gitToken     *github.InstallationToken
}

// New checks the options and makes no request.
func New(o Options) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(o.APIURL, "/") + "/")
	if err != nil || base.Host == "" || base.User != nil || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errors.New("github.api_url must look like https://api.github.com/ or https://HOST/api/v3/")
	}
	c := &Client{
		baseURL:  base,
		throttle: &throttle{next: http.DefaultTransport},
		token:    strings.TrimSpace(o.Token),
		writing:  make(chan struct{}, 1),
		repos:    map[string]repository{},
	}
	asApp := o.AppID != 0 || len(o.AppKey) > 0
	switch {
	case asApp == (c.token != ""):
		return nil, errors.New("GitHub needs either PLANGATE_GITHUB_TOKEN, or PLANGATE_GITHUB_APP_KEY with github.app_id, and not both")
	case !asApp:
		return c, nil
	case o.AppID <= 0:
		return nil, errors.New("PLANGATE_GITHUB_APP_KEY needs github.app_id, the number on the App's settings page")
	}
	if c.app, err = ghinstallation.NewAppsTransport(c.throttle, o.AppID, o.AppKey); err != nil {
		return nil, fmt.Errorf("PLANGATE_GITHUB_APP_KEY must hold the App's private key, as in the .pem file from GitHub: %w", err)
	}
	c.app.BaseURL = strings.TrimRight(base.String(), "/")
	return c, nil
}

// CloneURL is where Git finds the repository "owner/name".
func (c *Client) CloneURL(ctx context.Context, repo string) (string, error) {
	r, err := c.open(ctx, repo)
	return r.cloneURL, err
}

// gitTokenMargin is the life that a token must have left: enough for the longest fetch, on a clock that is a little off.
const gitTokenMargin = 20 * time.Minute

// GitToken is the password for one git call, as the user x-access-token.
// An App's can only read this repository's contents, and is reused until it nears its end or is revoked.
func (c *Client) GitToken(ctx context.Context, repo string) (string, error) {
	if c.app == nil {
		return c.token, nil
	}
	r, err := c.open(ctx, repo)
	if err != nil {
		return "", err
	}
	if time.Until(r.gitToken.GetExpiresAt().Time) > gitTokenMargin && !c.gitTokenRevoked(ctx, r) {
		return r.gitToken.GetToken(), nil
	}
	r.gitToken, _, err = c.apiOver(c.app).Apps.CreateInstallationToken(ctx, r.installation, &github.InstallationTokenOptions{
		RepositoryIDs: []int64{r.id},
		Permissions:   &github.InstallationPermissions{Contents: new("read")},
	})
	if err != nil {
		return "", c.failed(repo, needs("get a token for Git", readContents, err))
	}
	c.remember(repo, r)
	return r.gitToken.GetToken(), nil
}

// gitTokenRevoked asks the API, since a failure of Git's does not come back here. An outage revokes nothing.
func (c *Client) gitTokenRevoked(ctx context.Context, r repository) bool {
	_, _, err := c.apiOver(c.throttle).WithAuthToken(r.gitToken.GetToken()).Repositories.Get(ctx, r.owner, r.name)
	return refused(err)
}

// Head returns the commit at the tip of a branch. While that is still last, asking costs no quota.
func (c *Client) Head(ctx context.Context, repo, branch, last string) (string, error) {
	r, err := c.connect(ctx, repo)
	if err != nil {
		return "", err
	}
	sha, _, err := r.api.Repositories.GetCommitSHA1(ctx, r.owner, r.name, "heads/"+branch, last)
	switch status := statusOf(err); {
	case status == http.StatusNotModified:
		return last, nil
	case status == http.StatusUnprocessableEntity, status == http.StatusConflict:
		return "", fmt.Errorf("%s has no branch %q: push it, or correct the environment's branch", repo, branch)
	case err != nil:
		return "", c.failed(repo, needs("read the branch "+branch, readContents, err))
	case !commitID.MatchString(sha):
		return "", fmt.Errorf("%s: the reply for the branch %q is not a commit: check github.api_url", repo, branch)
	}
	return sha, nil
}

// UserID finds the durable id behind a login.
func (c *Client) UserID(ctx context.Context, login string) (id int64, found bool, err error) {
	if login == "" {
		return 0, false, nil // GitHub would describe the token's owner.
	}
	user, err := c.user(ctx, login, "look up the GitHub user "+login)
	return user.GetID(), user.GetID() != 0, err
}

// user is nil if nobody has the login.
func (c *Client) user(ctx context.Context, login, purpose string) (*github.User, error) {
	installation, err := c.anyInstallation(ctx)
	if err != nil {
		return nil, err
	}
	user, _, err := c.apiAs(installation).Users.Get(ctx, url.PathEscape(login))
	if err != nil && statusOf(err) != http.StatusNotFound {
		return nil, needs(purpose, readMetadata, err)
	}
	return user, nil
}

var (
	commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)
	repoName = regexp.MustCompile(`^([\w-][\w.-]*)/(\.*[\w-][\w.-]*)$`)
)

// connect finds the way to a repository, which with a token takes no request.
func (c *Client) connect(ctx context.Context, repo string) (repository, error) {
	c.mu.Lock()
	known, ok := c.repos[repo]
	c.mu.Unlock()
	if ok {
		return known, nil
	}
	parts := repoName.FindStringSubmatch(repo)
	if parts == nil {
		return repository{}, fmt.Errorf("the repository %q must be written as owner/name", repo)
	}
	r := repository{owner: parts[1], name: parts[2]}
	if c.app != nil {
		installation, _, err := c.apiOver(c.app).Apps.FindRepositoryInstallation(ctx, r.owner, r.name)
		if err != nil {
			return repository{}, c.failed(repo, needs("find the App's installation", readMetadata, err))
		}
		r.installation = installation.GetID()
	}
	r.api = c.apiAs(r.installation)
	c.remember(repo, r)
	return r, nil
}

// open is connect, with the repository's id and clone URL filled in.
func (c *Client) open(ctx context.Context, repo string) (repository, error) {
	r, err := c.connect(ctx, repo)
	if err != nil || r.id != 0 {
		return r, err
	}
	details, _, err := r.api.Repositories.Get(ctx, r.owner, r.name)
	if err != nil {
		return repository{}, c.failed(repo, needs("read the repository", readMetadata, err))
	}
	r.id = details.GetID()
	r.cloneURL = details.GetCloneURL()
	if r.id == 0 || r.cloneURL == "" {
		return repository{}, fmt.Errorf("%s: the reply does not describe a repository: check github.api_url", repo)
	}
	c.remember(repo, r)
	return r, nil
}

func (c *Client) remember(repo string, r repository) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.repos[repo] = r
}

// failed names the repository in an error, if any. After a refusal it forgets what it knew, since the App may have been
// installed anew, and ghinstallation would go on sending a revoked token for an hour.
func (c *Client) failed(repo string, err error) error {
	if err == nil {
		return nil
	}
	if refused(err) {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.repos, repo)
	}
	return fmt.Errorf("%s: %w", repo, err)
}

// anyInstallation serves calls that concern no repository. With a token it is 0.
func (c *Client) anyInstallation(ctx context.Context) (int64, error) {
	if c.app == nil {
		return 0, nil
	}
	installations, _, err := c.apiOver(c.app).Apps.ListInstallations(ctx, &github.ListOptions{PerPage: pageSize})
	if err != nil {
		return 0, needs("list the GitHub App's installations", readMetadata, err)
	}
	for _, installation := range installations {
		if installation.SuspendedAt == nil {
			return installation.GetID(), nil
		}
	}
	return 0, errors.New("the GitHub App is installed nowhere: install it on the repositories that plangate watches")
}

// apiAs signs in with the token or, for an App, as one of its installations.
func (c *Client) apiAs(installation int64) *github.Client {
	if c.app == nil {
		return c.apiOver(c.throttle).WithAuthToken(c.token)
	}
	app := *c.app // ghinstallation writes to it at each refresh, so it cannot be shared.
	return c.apiOver(ghinstallation.NewFromAppsTransport(&app, installation))
}

func (c *Client) apiOver(transport http.RoundTripper) *github.Client {
	api := github.NewClient(&http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: stayOnHost})
	api.BaseURL = c.baseURL
	api.UserAgent = "plangate"
	return api
}

// get reads what go-github has no method or no field for. With an etag, the request is conditional.
func (r repository) get(ctx context.Context, path, etag string, into any) (*github.Response, error) {
	request, err := r.api.NewRequest(http.MethodGet, "repos/"+r.owner+"/"+r.name+"/"+path, nil)
	if err != nil {
		return nil, err
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	return r.api.Do(ctx, request, into)
}

const pageSize = 100

// allPages follows a list to its end.
func allPages[T any](list func(*github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for page := 1; page != 0; {
		items, response, err := list(&github.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		page = response.NextPage
	}
	return all, nil
}
