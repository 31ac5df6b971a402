package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
)

// executed is the settings that decide what a run executes. It is spelled out, and leaves out what is empty,
// so that an upgrade which adds a key changes no hash and starts no run.
type executed struct {
	Repo       string               `json:"repo"`
	Branch     string               `json:"branch"`
	CloneURL   string               `json:"clone_url,omitempty"`
	Watch      []string             `json:"watch,omitempty"`
	Env        map[string]string    `json:"env,omitempty"`
	Secrets    map[string]string    `json:"secrets,omitempty"`
	RunAs      string               `json:"run_as,omitempty"`
	Guardrails []config.Guardrail   `json:"guardrails,omitempty"`
	Verify     []config.VerifyCheck `json:"verify,omitempty"`

	ApplyEnv     map[string]string `json:"apply_env,omitempty"`
	ApplySecrets []string          `json:"apply_secrets,omitempty"` // only their names
	Issuer       config.Issuer     `json:"issuer,omitempty"`
	Audience     string            `json:"audience,omitempty"`

	TerraformDir    config.RepoPath   `json:"terraform_dir,omitempty"`
	TerraformBinary string            `json:"terraform_binary,omitempty"`
	Workspace       string            `json:"workspace,omitempty"`
	VarFiles        []string          `json:"var_files,omitempty"`
	BackendConfig   map[string]string `json:"backend_config,omitempty"`

	AnsibleDir          config.RepoPath   `json:"ansible_dir,omitempty"`
	AnsibleBinary       string            `json:"ansible_binary,omitempty"`
	Playbooks           config.Playbooks  `json:"playbook,omitempty"`
	Inventory           []string          `json:"inventory,omitempty"`
	InventoryFromOutput string            `json:"inventory_from_output,omitempty"`
	FilesFromOutputs    map[string]string `json:"files_from_outputs,omitempty"`
	Requirements        string            `json:"requirements,omitempty"`
	VaultPasswordFile   string            `json:"vault_password_file,omitempty"`
	Args                []string          `json:"args,omitempty"`
}

// executed covers the secrets' values too, but for providers' credentials: another value is another change than the one that was seen.
// The nodes that serve lack those of a worker's environment, so there it is the node's fingerprint that covers them.
func (env *Environment) executed(issuer config.Issuer) executed {
	secrets := env.ToolSecrets.Lasting()
	if env.Queue != config.DefaultQueue {
		secrets = env.Unexpanded().Lasting()
	}
	var audience string
	if issuer != "" {
		audience = env.Audience
	}
	t := cmp.Or(env.Terraform, &config.Terraform{})
	a := cmp.Or(env.Ansible, &config.Ansible{})
	return executed{
		Repo: env.RepoKey, Branch: env.Branch, CloneURL: env.CloneURL, Watch: env.Watch,
		RunAs: env.RunAs, Guardrails: env.Guardrails, Verify: env.Verify, Env: env.Env, Secrets: secrets.Variables,

		ApplyEnv: env.Apply.Env, ApplySecrets: slices.Sorted(maps.Keys(env.Apply.Secrets)), Issuer: issuer, Audience: audience,

		TerraformDir: t.Dir, TerraformBinary: t.Binary, Workspace: t.Workspace, VarFiles: t.VarFiles, BackendConfig: secrets.BackendConfig,

		AnsibleDir: a.Dir, AnsibleBinary: a.Binary, Playbooks: a.Playbooks, Args: a.Args,
		Inventory: a.Inventory, InventoryFromOutput: a.InventoryFromOutput, FilesFromOutputs: a.FilesFromOutputs,
		Requirements: a.Requirements, VaultPasswordFile: a.VaultPasswordFile,
	}
}

func (env *Environment) target() []byte {
	if t := env.Terraform; t != nil {
		return fmt.Appendf(nil, "%q %q %q %q", env.RepoKey, t.Dir, t.Workspace, env.Unexpanded().BackendConfig)
	}
	a := env.Ansible
	return fmt.Appendf(nil, "%q %q %q %q %q", env.RepoKey, a.Dir, strings.Join(a.Playbooks, "\n"), a.Inventory, a.Args)
}
