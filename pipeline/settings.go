package pipeline

import (
	"encoding/json"
	"slices"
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
	RunAs      string             `json:"run_as,omitempty"`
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

// works reports whether this node runs the environment's tools, and so has its secrets.
func (p *Pipeline) works(env *config.Environment) bool {
	return slices.Contains(p.secrets.Queues, string(env.Queue))
}

// site is what an apply has to share with its preview, and only a node that works the environment can know.
func (p *Pipeline) site(env *config.Environment) string {
	text, _ := json.Marshal(p.secrets.Tools[env.Name].Credentials) // strings
	return p.Store.KeyedHash(append(text, p.Config.DataDir...))
}

// hashSettings covers the secrets' values too: another value is another change than the one that was seen.
// The nodes that serve lack those of a worker's environment, so there it is the run's site that covers them.
// The hash is empty on a worker that cannot work it out.
func (p *Pipeline) hashSettings(env *config.Environment) (string, error) {
	secrets := p.secrets.Tools[env.Name].Credentials
	if env.Queue != config.DefaultQueue {
		secrets = env.Unexpanded()
	} else if !p.works(env) {
		return "", nil
	}
	e := executed{
		Repo: repoKey(env), Branch: env.Branch, CloneURL: env.CloneURL, Watch: env.Watch,
		RunAs: env.RunAs, Guardrails: env.Guardrails, Env: env.Env, Secrets: secrets.Variables, BackendConfig: secrets.BackendConfig,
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
