package pipeline

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/terraform"
)

// CheckTools makes sure that every program the configuration needs is installed.
func CheckTools(c *config.Config) error {
	if _, err := exec.LookPath("git"); err != nil {
		return fmt.Errorf("git is not on PATH: install it: %w", err)
	}
	for _, name := range c.Names() {
		env := c.Environments[name]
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
	return nil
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
