package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// PreviewHere runs ansible-playbook with args in check mode, for a person at a shell: in the working directory,
// and with their environment except PLANGATE_*. What went wrong in Ansible is the preview's Problem.
// Secrets are masked.
func PreviewHere(ctx context.Context, args []string, diffs bool) (policy.Preview, error) {
	if err := refusePrompts(args); err != nil {
		return policy.Preview{}, err
	}
	binary, err := exec.LookPath("ansible-playbook")
	if err != nil {
		return policy.Preview{}, errors.New("ansible-playbook is not on PATH: install ansible-core 2.14 or later, for example with `pipx install ansible-core`")
	}
	dir, err := os.Getwd()
	if err != nil {
		return policy.Preview{}, err
	}
	scratch, err := os.MkdirTemp("", "plangate-preview-")
	if err != nil {
		return policy.Preview{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PLANGATE_") })
	vault := mask.New()
	pb := ansible.Playbook{
		Runner:  proc.Runner{Env: env, Grace: 10 * time.Second},
		Binary:  binary,
		Root:    dir,
		Dir:     dir,
		Args:    args,
		Scratch: scratch,
		Diffs:   diffs,
		Secret:  vault.AddMarked,
		Mask:    vault.String,
	}
	learnVariables(vault, pb)
	preview, err := pb.Check(ctx)
	maskPreview(&preview, vault)
	return preview, err
}

// refusePrompts turns away the options that read from the terminal, where Ansible would wait for ever:
// it runs in a process group of its own.
func refusePrompts(args []string) error {
	for _, arg := range args {
		var instead string
		switch arg {
		case "-J", "--ask-vault-pass", "--ask-vault-password":
			instead = "--vault-password-file"
		case "-K", "--ask-become-pass":
			instead = "--become-password-file"
		case "-k", "--ask-pass":
			instead = "--connection-password-file"
		default:
			continue
		}
		return fmt.Errorf("a preview cannot ask for a password: use %s in place of %s", instead, arg)
	}
	return nil
}
