package catalog

import (
	"fmt"
	"os/exec"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/terraform"
)

// CheckTools makes sure that every program that this node needs is installed, and every user it runs them as exists.
func CheckTools(c *config.Config, secrets *config.Secrets) error {
	if _, err := exec.LookPath("git"); err != nil {
		return fmt.Errorf("git is not on PATH: install it: %w", err)
	}
	for _, env := range secrets.Runs(c) {
		name := env.Entry()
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
		if _, err := lookupUser(env); err != nil && env.IsDeclared() {
			return err
		}
	}
	return nil
}

func lookupUser(env *config.Environment) (*proc.User, error) {
	if env.RunAs == "" {
		return nil, nil
	}
	user, err := proc.LookupUser(env.RunAs)
	if err != nil {
		return nil, fmt.Errorf("environments.%s.run_as: %w", env.Name, err)
	}
	return user, nil
}
