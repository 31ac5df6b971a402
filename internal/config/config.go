package config

import (
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/policy"
)

// Config is the whole file, checked, with defaults filled in.
type Config struct {
	DataDir      string                  `yaml:"data_dir"`
	Listen       string                  `yaml:"listen"`
	Workers      int                     `yaml:"workers"`
	Drain        Duration                `yaml:"drain"`
	Retention    Duration                `yaml:"retention"`
	Sandbox      Sandbox                 `yaml:"sandbox" json:",omitempty"`
	Identity     Identity                `yaml:"identity" json:",omitzero"`
	Slack        Slack                   `yaml:"slack"`
	GitHub       GitHub                  `yaml:"github"`
	People       []Person                `yaml:"people"`
	Admins       []Grantee               `yaml:"admins"`
	Environments map[string]*Environment `yaml:"environments"`

	Templates []*Template `json:",omitempty"` // the entries of `environments` that have placeholders, in the file's order
	// Roots is what With made the templates' environments of, and Refused what it could make none of.
	Roots   policy.Roots `json:"-"`
	Refused []Refusal    `json:"-"`

	declared   *Config
	people     roster
	admins     []string
	adminTeams []policy.Team
	granted    grants
}

func (c *Config) setDefaults() {
	*c = Config{
		Listen:    "127.0.0.1:8080",
		Workers:   4,
		Sandbox:   SandboxOn,
		Drain:     Duration(30 * time.Minute),
		Retention: Duration(90 * 24 * time.Hour),
		Slack:     Slack{Mode: SocketMode, APIURL: "https://slack.com/api/"},
		GitHub:    GitHub{APIURL: "https://api.github.com/", Poll: Duration(30 * time.Second)},
	}
}

// Names returns the environments' names, sorted.
func (c *Config) Names() []string { return slices.Sorted(maps.Keys(c.Environments)) }

// Slack says how to reach Slack.
type Slack struct {
	Mode   SlackMode `yaml:"mode"`
	APIURL BaseURL   `yaml:"api_url"`
}

// GitHub says how to reach GitHub.
type GitHub struct {
	APIURL BaseURL  `yaml:"api_url"`
	Poll   Duration `yaml:"poll"`
	AppID  int64    `yaml:"app_id"`
}

// Person ties GitHub accounts to a Slack account.
type Person struct {
	GitHub []Login  `yaml:"github"`
	Slack  SlackID  `yaml:"slack"`
	Emails []string `yaml:"emails"`
}

// Environment is one Terraform root and/or one playbook.
type Environment struct {
	Name   string
	Rules  policy.Rules `json:"-"` // derived from the keys below
	Origin *Origin      `json:"-"` // nil unless a template gives or completes it

	Repo           Repo              `yaml:"repo"`
	Branch         string            `yaml:"branch"`
	CloneURL       string            `yaml:"clone_url" json:"-"` // may hold a password
	Channel        Channel           `yaml:"channel"`
	Approvers      []Grantee         `yaml:"approvers"`
	Approvals      int               `yaml:"approvals"`
	SelfApproval   bool              `yaml:"self_approval"`
	BarMerger      bool              `yaml:"bar_merger"`
	UnknownAuthors UnknownAuthors    `yaml:"unknown_authors"`
	BreakGlass     []Login           `yaml:"break_glass"`
	After          []string          `yaml:"after"`
	Expires        Duration          `yaml:"expires"`
	Remind         Duration          `yaml:"remind" json:"-"` // decides nothing, and its default must change no hash
	Timeout        Duration          `yaml:"timeout"`
	Watch          []string          `yaml:"watch"`
	Except         []RepoPath        `yaml:"except" json:",omitempty"`
	Queue          Queue             `yaml:"queue"`
	RunAs          string            `yaml:"run_as"`
	Env            map[string]string `yaml:"env"`
	Secrets        map[string]Secret `yaml:"secrets"`
	Apply          Apply             `yaml:"apply" json:",omitzero"`
	Audience       string            `yaml:"audience"`
	Terraform      *Terraform        `yaml:"terraform"`
	Ansible        *Ansible          `yaml:"ansible"`
	Destroy        Destroy           `yaml:"destroy"`
	Risks          Risks             `yaml:"risks" json:",omitzero"`
	CardValues     bool              `yaml:"card_values" json:"-"` // no part of what a run executes
	Guardrails     []Guardrail       `yaml:"guardrails"`
	Verify         []VerifyCheck     `yaml:"verify" json:",omitempty"`
	Soak           Duration          `yaml:"soak" json:",omitempty"`
	RequiredChecks []RequiredCheck   `yaml:"required_checks"`
	PullRequests   PullRequests      `yaml:"pull_requests"`
	Freeze         []Window          `yaml:"freeze"`
	Drift          Drift             `yaml:"drift"`
}

func (e *Environment) setDefaults() {
	e.Branch = "main"
	e.Approvals = 1
	e.CardValues = true
	e.UnknownAuthors = holdUnknown
	e.Queue = DefaultQueue
	e.Audience = awsAudience
	e.Expires = Duration(24 * time.Hour)
	e.Remind = Duration(4 * time.Hour)
	e.Timeout = Duration(time.Hour)
	e.Drift = Drift{AfterApply: Duration(10 * time.Minute), Reconcile: ReconcileMode(policy.ReconcileByButton)}
}

// Tools says which of the two the environment has.
func (e *Environment) Tools() policy.Tools {
	return policy.Tools{Terraform: e.Terraform != nil, Ansible: e.Ansible != nil}
}

// Terraform is an environment's root. Its files are named relative to Dir, or by an absolute path on the server.
type Terraform struct {
	Dir           RepoPath          `yaml:"dir"`
	Binary        string            `yaml:"binary"`
	Workspace     string            `yaml:"workspace"`
	VarFiles      []string          `yaml:"var_files"`
	BackendConfig map[string]Secret `yaml:"backend_config"`
	LockTimeout   Duration          `yaml:"lock_timeout" json:"-"` // no part of what a run executes
}

// The wait for a lock outlasts someone else's plan, but not a lock that is stuck.
func (t *Terraform) setDefaults() {
	*t = Terraform{Workspace: "default", LockTimeout: Duration(2 * time.Minute)}
}

// Ansible is an environment's playbook. Its files are named relative to Dir, or by an absolute path on the server.
type Ansible struct {
	Dir                 RepoPath          `yaml:"dir"`
	Binary              string            `yaml:"binary"`
	Playbooks           Playbooks         `yaml:"playbook" json:"Playbook"`
	Inventory           []string          `yaml:"inventory"`
	InventoryFromOutput string            `yaml:"inventory_from_output"`
	FilesFromOutputs    map[string]string `yaml:"files_from_outputs"`
	Requirements        string            `yaml:"requirements"`
	VaultPasswordFile   string            `yaml:"vault_password_file"`
	Args                []string          `yaml:"args"`
	ShowDiffs           bool              `yaml:"show_diffs"`
	Recheck             bool              `yaml:"recheck"`
}

const defaultPlaybook = "site.yml"

func (a *Ansible) setDefaults() {
	*a = Ansible{Binary: "ansible-playbook", Playbooks: Playbooks{defaultPlaybook}, Requirements: defaultRequirements, Recheck: true}
}

// Destroy holds patterns over resource addresses, and who may allow the rest.
type Destroy struct {
	Never     []string  `yaml:"never"`
	Allow     []string  `yaml:"allow"`
	Approvers []Grantee `yaml:"approvers" json:",omitempty"`
}

// Window is a freeze that comes round.
type Window struct {
	Schedule Schedule `yaml:"schedule"`
	For      Duration `yaml:"for"`
	Reason   string   `yaml:"reason"`
}

// Drift says when reality is compared with the settled commit, and what follows.
type Drift struct {
	Schedule   Schedule      `yaml:"schedule"`
	Channel    Channel       `yaml:"channel"`
	AfterApply Duration      `yaml:"after_apply"`
	Ignore     []string      `yaml:"ignore"`
	Reconcile  ReconcileMode `yaml:"reconcile"`
}
