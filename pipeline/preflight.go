package pipeline

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/terraform"
)

// CheckTools makes sure that every program that this node needs is installed, and every user it runs them as exists.
func CheckTools(c *config.Config, secrets *config.Secrets) error {
	if _, err := exec.LookPath("git"); err != nil {
		return fmt.Errorf("git is not on PATH: install it: %w", err)
	}
	for _, name := range c.Names() {
		env := c.Environments[name]
		if _, worked := secrets.Tools[name]; !worked {
			continue
		}
		if env.Terraform != nil {
			if _, err := terraform.Find(env.Terraform.Binary); err != nil {
				return fmt.Errorf("environment %s: %w", name, err)
			}
		}
		if env.Ansible != nil {
			if _, err := exec.LookPath(env.Ansible.Binary); err != nil {
				return fmt.Errorf("environment %s needs %s: install ansible-core, or give its path as ansible.binary", name, env.Ansible.Binary)
			}
		}
	}
	_, err := users(c, secrets)
	return err
}

func users(c *config.Config, secrets *config.Secrets) (found map[string]*proc.User, err error) {
	found = map[string]*proc.User{}
	for _, name := range c.Names() {
		if _, worked := secrets.Tools[name]; worked && c.Environments[name].RunAs != "" {
			if found[name], err = proc.LookupUser(c.Environments[name].RunAs); err != nil {
				return nil, fmt.Errorf("environments.%s.run_as: %w", name, err)
			}
		}
	}
	return found, nil
}

// CheckGitHub fails only if GitHub refuses our credentials. An outage is no reason not to start.
func CheckGitHub(ctx context.Context, c *config.Config, secrets *config.Secrets) error {
	client, err := newGitHub(c, secrets)
	if err != nil {
		return err
	}
	if _, err := client.CloneURL(ctx, string(c.Environments[c.Names()[0]].Repo)); github.Unauthorized(err) {
		if c.GitHub.AppID != 0 {
			return fmt.Errorf("PLANGATE_GITHUB_APP_KEY was refused: %w", err)
		}
		return fmt.Errorf("PLANGATE_GITHUB_TOKEN was refused: %w", err)
	}
	return nil
}

func newGitHub(c *config.Config, secrets *config.Secrets) (*github.Client, error) {
	return github.New(github.Options{
		APIURL: string(c.GitHub.APIURL), Token: string(secrets.GitHubToken),
		AppID: c.GitHub.AppID, AppKey: []byte(secrets.GitHubAppKey),
	})
}
