package pipeline

import (
	"encoding/json"
	"strings"

	"github.com/plangate/plangate/internal/config"
)

// executed is the settings that decide what a run executes. It is spelled out, and leaves out what is empty,
// so that an upgrade which adds a key changes no hash and starts no run.
type executed struct {
	Repo       string             `json:"repo"`
	Branch     string             `json:"branch"`
	CloneURL   string             `json:"clone_url,omitempty"`
	Watch      []string           `json:"watch,omitempty"`
	Env        map[string]string  `json:"env,omitempty"`
	Secrets    map[string]string  `json:"secrets,omitempty"`
	Guardrails []config.Guardrail `json:"guardrails,omitempty"`

	TerraformDir    config.RepoPath   `json:"terraform_dir,omitempty"`
	TerraformBinary string            `json:"terraform_binary,omitempty"`
	Workspace       string            `json:"workspace,omitempty"`
	VarFiles        []string          `json:"var_files,omitempty"`
	BackendConfig   map[string]string `json:"backend_config,omitempty"`

	AnsibleDir          config.RepoPath   `json:"ansible_dir,omitempty"`
	AnsibleBinary       string            `json:"ansible_binary,omitempty"`
	Playbook            string            `json:"playbook,omitempty"`
	Inventory           []string          `json:"inventory,omitempty"`
	InventoryFromOutput string            `json:"inventory_from_output,omitempty"`
	FilesFromOutputs    map[string]string `json:"files_from_outputs,omitempty"`
	Requirements        string            `json:"requirements,omitempty"`
	VaultPasswordFile   string            `json:"vault_password_file,omitempty"`
	Args                []string          `json:"args,omitempty"`
}

// hashSettings covers the secrets' values too: another value is another change than the one that was seen.
func (p *Pipeline) hashSettings(env *config.Environment) (string, error) {
	secrets := p.secrets.Tools[env.Name]
	e := executed{
		Repo: repoKey(env), Branch: env.Branch, CloneURL: env.CloneURL, Watch: env.Watch,
		Guardrails: env.Guardrails, Env: env.Env, Secrets: secrets.Variables, BackendConfig: secrets.BackendConfig,
	}
	if t := env.Terraform; t != nil {
		e.TerraformDir, e.TerraformBinary, e.Workspace, e.VarFiles = t.Dir, t.Binary, t.Workspace, t.VarFiles
	}
	if a := env.Ansible; a != nil {
		e.AnsibleDir, e.AnsibleBinary, e.Playbook, e.Args = a.Dir, a.Binary, a.Playbook, a.Args
		e.Inventory, e.InventoryFromOutput, e.FilesFromOutputs = a.Inventory, a.InventoryFromOutput, a.FilesFromOutputs
		e.Requirements, e.VaultPasswordFile = a.Requirements, a.VaultPasswordFile
	}
	text, err := json.Marshal(e)
	return p.Store.KeyedHash(text), err
}

// repoKey ignores case, as GitHub does, so that respelling a repository does not wipe its history.
func repoKey(env *config.Environment) string { return strings.ToLower(string(env.Repo)) }
