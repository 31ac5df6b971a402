package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Secrets are the values that the bot takes from its environment. None but Tools ever reaches a child.
type Secrets struct {
	SlackBotToken      Secret
	SlackAppToken      Secret
	SlackSigningSecret Secret
	GitHubToken        Secret
	GitHubAppKey       Secret
	WebhookSecret      Secret
	SealKey            Secret
	DatabaseURL        Secret
	// Queues are those whose tools this node runs. It reads the secrets of their environments, and of no others.
	Queues []string
	// Tools holds what each environment's tools are given, by the environment's name.
	Tools map[string]ToolSecrets

	lookup Lookup // for the environments that templates give later
}

// Credentials are settings with each ${NAME} filled in.
type Credentials struct {
	Variables     map[string]string
	BackendConfig map[string]string
}

// ToolSecrets are what an environment's tools are given.
type ToolSecrets struct {
	Credentials
	// ForPulls is given to unmerged code in the place of Credentials. It has no backend setting with a ${NAME}.
	ForPulls Credentials
	// ForApply is apply.secrets.
	ForApply map[string]string
	// Masked is every variable, and every value that a ${NAME} stood for.
	Masked []string

	// Fault is why they cannot be had, for an environment that a template gave.
	Fault error

	origin  string            // its Origin.Identity
	sources map[string]string // the variables of the bot's environment that these were read through
}

// Own returns the bot's own secrets, for the masker.
func (s *Secrets) Own() []string {
	return []string{
		string(s.SlackBotToken), string(s.SlackAppToken), string(s.SlackSigningSecret),
		string(s.GitHubToken), string(s.GitHubAppKey), string(s.WebhookSecret), string(s.SealKey), string(s.DatabaseURL),
	}
}

// Lookup reads the process's environment, as os.LookupEnv does.
type Lookup func(name string) (string, bool)

// read returns NAME, or the content of the file that NAME_FILE names. It is empty only if neither is set.
func (lookup Lookup) read(name string) (string, error) {
	value, direct := lookup(name)
	file, inFile := lookup(name + "_FILE")
	switch {
	case direct && inFile:
		return "", fmt.Errorf("both %s and %s_FILE are set; keep one", name, name)
	case inFile:
		content, err := readUpTo(file, maxSecretBytes)
		if err != nil {
			// The path is left out: what was typed there may be the secret itself.
			return "", fmt.Errorf("cannot read the file that %s_FILE names: %w", name, errors.Unwrap(err))
		}
		name = "the file that " + name + "_FILE names"
		if len(content) > maxSecretBytes {
			return "", fmt.Errorf("%s is over the limit of %d MiB for a secret; name the file that holds only the secret", name, maxSecretBytes>>20)
		}
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", name, err)
		}
		value = strings.TrimRight(string(content), "\r\n")
	case !direct:
		return "", nil
	}
	if strings.TrimSpace(value) == "" {
		return "", fmt.Errorf("%s is blank; give it a value, or unset it", name)
	}
	return value, nil
}

// ReadStorage returns what it takes to open the record. Either may be empty, for the one in data_dir.
func ReadStorage(lookup Lookup) (databaseURL, sealKey Secret, err error) {
	url, urlErr := lookup.read("PLANGATE_DATABASE_URL")
	key, keyErr := lookup.read("PLANGATE_SEAL_KEY")
	return Secret(strings.TrimSpace(url)), Secret(key), cmp.Or(urlErr, keyErr)
}

// ownVariable is where one of the bot's own secrets comes from.
type ownVariable struct {
	name     string
	into     *Secret
	required bool
	what     string
}

// newSecrets returns a node's secrets before any is read, and the variables that hold its own.
// A node that is given queues is a worker, and has no use for Slack's. Any other serves, and works the default queue.
func newSecrets(c *Config, lookup Lookup, queues []string) (*Secrets, []ownVariable) {
	s := &Secrets{Tools: map[string]ToolSecrets{}, Queues: queues}
	if len(c.Templates) > 0 {
		s.lookup = lookup
	}
	serves := len(queues) == 0
	socket := c.Slack.Mode == SocketMode
	app := c.GitHub.AppID != 0
	if serves {
		s.Queues = []string{string(DefaultQueue)}
	}
	return s, []ownVariable{
		{"PLANGATE_SLACK_BOT_TOKEN", &s.SlackBotToken, serves, "the Slack app's bot token (xoxb-…)"},
		{"PLANGATE_SLACK_APP_TOKEN", &s.SlackAppToken, serves && socket, "an app-level token (xapp-…) with connections:write, for Socket Mode"},
		{"PLANGATE_SLACK_SIGNING_SECRET", &s.SlackSigningSecret, serves && !socket, "the Slack app's signing secret, for slack.mode http"},
		{"PLANGATE_GITHUB_TOKEN", &s.GitHubToken, !app, "a GitHub token, or use github.app_id with PLANGATE_GITHUB_APP_KEY"},
		{"PLANGATE_GITHUB_APP_KEY", &s.GitHubAppKey, app, "the private key of the GitHub App that github.app_id names"},
		{"PLANGATE_GITHUB_WEBHOOK_SECRET", &s.WebhookSecret, false, ""},
		{"PLANGATE_DATABASE_URL", &s.DatabaseURL, false, ""},
		{"PLANGATE_SEAL_KEY", &s.SealKey, false, ""},
	}
}

func (v ownVariable) read(lookup Lookup) error {
	value, err := lookup.read(v.name)
	if err == nil && value == "" && v.required {
		return fmt.Errorf("%s is not set: give it %s", v.name, v.what)
	}
	*v.into = Secret(strings.TrimSpace(value))
	return err
}

// ReadSecrets reads every secret that a node needs, and says which is missing.
func ReadSecrets(c *Config, lookup Lookup, queues ...string) (*Secrets, error) {
	s, own := newSecrets(c, lookup, queues)
	for _, variable := range own {
		if err := variable.read(lookup); err != nil {
			return nil, err
		}
	}
	socket := len(queues) == 0 && c.Slack.Mode == SocketMode
	if err := cmp.Or(s.check(socket), s.checkQueues(c, queues), s.checkTemplateSecrets(c)); err != nil {
		return nil, err
	}
	for _, name := range c.Names() {
		if !slices.Contains(s.Queues, string(c.Environments[name].Queue)) {
			continue
		}
		tools, err := lookup.toolSecrets(c.Environments[name])
		if err != nil {
			return nil, fmt.Errorf("environments.%s.%w", name, err)
		}
		s.Tools[name] = tools
	}
	return s, nil
}

func (s *Secrets) checkQueues(c *Config, asked []string) error {
	var used []string
	for _, env := range c.Entries() {
		used = append(used, string(env.Queue))
		if env.Queue != DefaultQueue && s.DatabaseURL == "" {
			return fmt.Errorf("environments.%s.queue is %s, and workers need PostgreSQL: set PLANGATE_DATABASE_URL, or remove the key", env.Entry(), env.Queue)
		}
	}
	for _, queue := range asked {
		if !slices.Contains(used, queue) && !slices.ContainsFunc(c.Templates, func(t *Template) bool { return t.Uses(queue) }) {
			return fmt.Errorf("no environment has the queue %q; did you mean %q?", queue, Nearest(queue, used))
		} else if s.DatabaseURL == "" {
			return errors.New("a worker shares a PostgreSQL database with the nodes that serve: set PLANGATE_DATABASE_URL")
		}
	}
	return nil
}

func (s *Secrets) check(socket bool) error {
	switch {
	case s.GitHubToken != "" && s.GitHubAppKey != "":
		return errors.New("both PLANGATE_GITHUB_TOKEN and PLANGATE_GITHUB_APP_KEY are set; keep the token, or the key with github.app_id")
	case socket && !strings.HasPrefix(string(s.SlackAppToken), "xapp-"):
		return errors.New("PLANGATE_SLACK_APP_TOKEN is not an app-level token, which starts with xapp-; make one under the app's Basic Information")
	default:
		return nil
	}
}

var reference = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)

// Unexpanded returns the environment's credentials as they are written.
func (e *Environment) Unexpanded() Credentials {
	c := Credentials{Variables: map[string]string{}, BackendConfig: map[string]string{}}
	for name, template := range e.Secrets {
		c.Variables[name] = string(template)
	}
	if e.Terraform != nil {
		for name, template := range e.Terraform.BackendConfig {
			c.BackendConfig[name] = string(template)
		}
	}
	return c
}

func (lookup Lookup) toolSecrets(env *Environment) (tools ToolSecrets, err error) {
	tools.sources = map[string]string{}
	lookup = lookup.noting(tools.sources)
	tools.Variables, err = lookup.expandSecrets(env.Secrets, &tools.Masked)
	if err != nil {
		return tools, fmt.Errorf("secrets.%w", err)
	}
	tools.ForApply, err = lookup.expandSecrets(env.Apply.Secrets, &tools.Masked)
	if err != nil {
		return tools, fmt.Errorf("apply.secrets.%w", err)
	}
	if env.PullRequests.Enabled {
		tools.ForPulls.Variables, err = lookup.expandSecrets(env.PullRequests.Secrets, &tools.Masked)
		if err != nil {
			return tools, fmt.Errorf("pull_requests.secrets.%w", err)
		}
	}
	if env.Terraform != nil {
		tools.BackendConfig, err = lookup.expand(env.Terraform.BackendConfig, &tools.Masked)
		if err != nil {
			return tools, fmt.Errorf("terraform.backend_config.%w", err)
		}
		tools.ForPulls.BackendConfig = maps.Clone(tools.BackendConfig)
		maps.DeleteFunc(tools.ForPulls.BackendConfig, func(key, value string) bool {
			return value != string(env.Terraform.BackendConfig[key])
		})
	}
	return tools, nil
}

// expandSecrets is expand for values that are masked whole too.
func (lookup Lookup) expandSecrets(templates map[string]Secret, masked *[]string) (map[string]string, error) {
	expanded, err := lookup.expand(templates, masked)
	*masked = slices.AppendSeq(*masked, maps.Values(expanded))
	return expanded, err
}

// expand fills in each ${NAME}, and adds the values that it read to masked.
func (lookup Lookup) expand(templates map[string]Secret, masked *[]string) (map[string]string, error) {
	expanded := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		var failure error
		expanded[key] = reference.ReplaceAllStringFunc(string(templates[key]), func(match string) string {
			value, err := lookup.forTools(reference.FindStringSubmatch(match)[1])
			failure = cmp.Or(failure, err)
			*masked = append(*masked, value)
			return value
		})
		failure = cmp.Or(failure, checkTerraformArgs(key, expanded[key], true))
		if failure != nil {
			return nil, fmt.Errorf("%s: %w", key, failure)
		}
	}
	return expanded, nil
}

var ownSecret = regexp.MustCompile(`^PLANGATE_(SLACK_|GITHUB_|SEAL_KEY|DATABASE_URL)`)

func (lookup Lookup) forTools(name string) (string, error) {
	if ownSecret.MatchString(name) {
		return "", fmt.Errorf("%s is the bot's own secret and is never given to the tools; give them a credential of their own", name)
	}
	value, err := lookup.read(name)
	if err == nil && value == "" {
		err = fmt.Errorf("%s is not set in the bot's environment; set it, or %s_FILE", name, name)
	}
	return value, err
}
