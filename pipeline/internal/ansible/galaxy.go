package ansible

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/pipeline/internal/proc"
)

// Install puts the roles and collections of a requirements file into p.Galaxy, where later runs find them.
// A relative path starts at p.Dir.
func (p Playbook) Install(ctx context.Context, requirementsFile string) error {
	if p.Galaxy == "" {
		return errors.New("cannot install Galaxy requirements: no folder was given for them")
	}
	// With no other folder on the search path, a copy in HOME cannot pass for the installed one.
	env := append(p.baseEnv(),
		rolesPath.variable+"="+p.rolesDir(),
		collectionsPath.variable+"="+p.collectionsDir(),
		"GIT_TERMINAL_PROMPT=0",
	)
	// It would make an empty file for its token, and a preview cannot write in the home folder.
	token := cmp.Or(p.Runner.Getenv("ANSIBLE_GALAXY_TOKEN_PATH"), filepath.Join(p.Runner.Getenv("HOME"), ".ansible", "galaxy_token"))
	if _, err := os.Stat(token); err != nil {
		env = append(env, "ANSIBLE_GALAXY_TOKEN_PATH="+filepath.Join(p.Scratch, "galaxy_token"))
	}
	end, err := p.execute(ctx, nil, proc.Command{
		Path: p.sibling("ansible-galaxy"),
		Args: []string{"install", "--role-file=" + requirementsFile},
		Env:  env,
	})
	if err != nil {
		return err
	}
	if end.status != 0 {
		return fmt.Errorf("ansible-galaxy could not install %s: %s", requirementsFile, end.explanation())
	}
	return nil
}

func (p Playbook) rolesDir() string       { return filepath.Join(p.Galaxy, "roles") }
func (p Playbook) collectionsDir() string { return filepath.Join(p.Galaxy, "collections") }
