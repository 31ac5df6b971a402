package main

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
)

// githubApp is a manifest in GitHub's format.
type githubApp struct {
	Name        string            `json:"name"`
	Homepage    string            `json:"url"`
	Public      bool              `json:"public"`
	Webhook     *githubWebhook    `json:"hook_attributes,omitempty"`
	Events      []string          `json:"default_events,omitempty"`
	Permissions map[string]string `json:"default_permissions"`
}

type githubWebhook struct {
	URL string `json:"url"`
}

func githubManifestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "github",
		Short: "Print the GitHub App's manifest, and a link that creates the App",
		Long: `Print the manifest of a GitHub App for the configuration's repositories. The manifest goes to standard output,
and a link that opens GitHub's form, filled in from it, to standard error.

The App can only read, unless an environment has pull_requests. It has a webhook only if you give --url.`,
		Example: `  plangate manifest github
  plangate manifest github --url https://plangate.example.com`,
		Args: cobra.NoArgs,
	}
	file := addConfigFlag(cmd)
	address := cmd.Flags().String("url", "", "for a webhook, the public `URL` at which GitHub reaches plangate")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *address != "" && !isPublicURL(*address) {
			return errors.New("--url must be https://HOST or https://HOST/PATH, with no credentials or query")
		}
		c, err := file.load()
		if err != nil {
			return err
		}
		return printGitHubApp(cmd, c, *address)
	}
	return cmd
}

func printGitHubApp(cmd *cobra.Command, c *config.Config, publicURL string) error {
	owners := repositoryOwners(c)
	if len(owners) == 0 {
		return errors.New("the App belongs to the repository's owner: give an environment its repo first")
	}
	site, err := githubSite(c.GitHub.APIURL)
	if err != nil {
		return err
	}
	app := newGitHubApp(c, site, owners, publicURL)
	if err := printJSON(cmd.OutOrStdout(), app); err != nil {
		return err
	}
	form := "/settings/apps/new?" + app.query()
	fmt.Fprintf(cmd.ErrOrStderr(), `
Create the App with this link:

%s

Or, if %s is your own account and not an organization:

%s

Then put its App ID in github.app_id, and generate a private key, for PLANGATE_GITHUB_APP_KEY_FILE.
Under Install App, give it the repositories that plangate watches, and those of their private modules.
`, site+"/organizations/"+owners[0]+form, owners[0], site+form)
	if publicURL != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "Type a webhook secret into the form, and give the same as PLANGATE_GITHUB_WEBHOOK_SECRET.")
	}
	return nil
}

func repositoryOwners(c *config.Config) []string {
	owners := map[string]bool{}
	for _, env := range c.Entries() {
		if !config.IsPlaceholder(env.Repo) {
			owner, _, _ := strings.Cut(string(env.Repo), "/")
			owners[strings.ToLower(owner)] = true
		}
	}
	return slices.Sorted(maps.Keys(owners))
}

// githubSite is the address of the pages. Enterprise Server has its API on that host, and the others on api.HOST.
func githubSite(api config.BaseURL) (string, error) {
	u, err := url.Parse(string(api))
	if err != nil {
		return "", fmt.Errorf("github.api_url: %w", err)
	}
	if strings.Trim(u.Path, "/") == "" {
		u.Host = strings.TrimPrefix(u.Host, "api.")
	}
	return u.Scheme + "://" + u.Host, nil
}

func newGitHubApp(c *config.Config, site string, owners []string, publicURL string) githubApp {
	const longestName = 34
	name := "plangate-" + owners[0] // it has to be unique on all of GitHub
	app := githubApp{
		Name:        name[:min(len(name), longestName)],
		Homepage:    site + "/" + owners[0],
		Public:      len(owners) > 1, // only its owner can install a private App
		Permissions: map[string]string{"metadata": "read", "contents": "read", "pull_requests": "read", "checks": "read", "statuses": "read"},
	}
	for _, env := range c.Entries() {
		if env.PullRequests.Enabled {
			app.Permissions["pull_requests"] = "write"
		}
	}
	if slices.ContainsFunc(c.Teams(), policy.Team.OnGitHub) {
		app.Permissions["members"] = "read"
	}
	if publicURL != "" {
		app.Webhook = &githubWebhook{URL: strings.TrimRight(publicURL, "/") + "/github/webhook"}
		app.Events = []string{"push", "pull_request", "check_run", "status"}
	}
	return app
}

// query carries the manifest in a link. GitHub takes the JSON itself only in a form that a server posts and follows up.
func (app githubApp) query() string {
	query := url.Values{
		"name": {app.Name}, "url": {app.Homepage}, "public": {strconv.FormatBool(app.Public)},
		"webhook_active": {strconv.FormatBool(app.Webhook != nil)}, "events[]": app.Events,
	}
	if app.Webhook != nil {
		query.Set("webhook_url", app.Webhook.URL)
	}
	for permission, access := range app.Permissions {
		query.Set(permission, access)
	}
	return query.Encode()
}
