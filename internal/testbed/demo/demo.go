package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	"github.com/plangate/plangate/internal/testbed/stage"
)

// environments takes the Terraform binary, the two state files, the servers' folder, the drift channel and the regions' state files.
const environments = `
  stg:
    approvers: [acme/platform]
    terraform: {dir: stg, binary: %[1]q, backend_config: {path: %[2]q}}
    env: {TF_VAR_datacenter: %[4]q}
    verify: [{name: queues, run: [sh, stg/queues-ready.sh], tries: 1}]
  prod:
    approvers: [acme/platform]
    after: [stg]
    remind: 3m
    terraform: {dir: terraform, binary: %[1]q, backend_config: {path: %[3]q}}
    ansible: {dir: ansible, inventory_from_output: web}
    env: {TF_VAR_datacenter: %[4]q}
    guardrails: [fmt]
    risks: # the built-in rules are for real clouds, so the made-up firewall needs one of its own
      rules:
        - name: open-firewall
          kind: exposure
          resources: {terraform_data: input.from}
          when: opens
          ports: {protocol: input.protocol, from: input.port, to: input.port}
          says: opens a port to the internet
    drift: {schedule: "@every 1h", channel: %[5]s}
  "logs-{region}":
    approvers: [acme/platform]
    terraform: {dir: "regions/{region}", binary: %[1]q, backend_config: {path: %[6]q}}
`

// demo is a running bot that watches the sample repository.
type demo struct {
	*stage.Stage
	terraform  string // terraform or tofu
	repo       *repository
	datacenter datacenter

	regionMerges atomic.Int64
	teamChanges  atomic.Int64
}

// run sets the demo up in a temporary folder, shows it, and leaves nothing behind.
func run(ctx context.Context, log *slog.Logger, show func(*demo) error) (err error) {
	terraform, err := findTools()
	if err != nil {
		return err
	}
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(temp, "plangate-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temporary folder; set TMPDIR to a place for one: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	s, err := stage.New(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	d := &demo{Stage: s, terraform: terraform, datacenter: datacenter(filepath.Join(dir, "servers"))}
	if err := d.start(ctx, log); err != nil {
		return err
	}
	return show(d)
}

func (d *demo) start(ctx context.Context, log *slog.Logger) (err error) {
	if err := os.Mkdir(string(d.datacenter), 0o700); err != nil {
		return err
	}
	d.GitHub.SetLag(0)
	d.GitHub.SetTeam(team, founders...)
	d.repo, err = createRepository(d.GitHub)
	if err != nil {
		return err
	}
	stg := filepath.Join(d.Dir, "stg.tfstate")
	prod := filepath.Join(d.Dir, "prod.tfstate")
	regions := filepath.Join(d.Dir, "{region}.tfstate")
	settings := stage.Settings{Environments: fmt.Sprintf(environments, d.terraform, stg, prod, d.datacenter, stage.DriftChannel, regions)}
	if err := d.Configure(settings); err != nil {
		return err
	}
	return d.Start(ctx, log)
}

// findTools returns the Terraform to use, or names all that is missing.
func findTools() (terraform string, err error) {
	missing := ""
	need := func(install string, programs ...string) string {
		for _, program := range programs {
			if _, err := exec.LookPath(program); err == nil {
				return program
			}
		}
		missing += "\n  " + install
		return ""
	}
	need("git: https://git-scm.com/downloads", "git")
	terraform = need("terraform or tofu: https://developer.hashicorp.com/terraform/install or https://opentofu.org", "terraform", "tofu")
	need("ansible-playbook: pipx install ansible-core", "ansible-playbook")
	if missing != "" {
		return "", fmt.Errorf("the demo runs the real tools, and these are not on PATH:%s\nInstall them, or run `make demo` in a checkout, which can do it for you", missing)
	}
	return terraform, nil
}
