package catalog

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/storage"
)

// Catalog is one configuration, as this node has it.
type Catalog struct {
	Config       *config.Config
	Secrets      *config.Secrets
	Environments []*Environment // sorted by name
	Mask         *mask.Masker   // knows every configured secret; each session has its own, which learns more
	Node         storage.Node   // what the other nodes have to share with this one, to work beside it

	byName map[string]*Environment
	hash   func([]byte) string

	mu      sync.Mutex
	rotated map[jobKind][]string // the secrets that the latest such job read
}

// Environment is a configured environment.
type Environment struct {
	*config.Environment
	RepoKey    string // ignores case, as GitHub does, so that respelling a repository does not wipe its history
	WatchSpec  watch.Spec
	Dependents []string // the environments that have it in `after`
	Depth      int      // the longest chain of `after` that ends in it, counting itself

	SettingsHash string // goes into digests; empty on a worker that cannot work it out
	Target       string // a hash of the infrastructure that the settings point at

	// These are known only on a node that runs the environment's tools.
	RunsHere        bool
	ToolSecrets     config.ToolSecrets
	User            *proc.User // whom the tools run as, if not us
	NodeFingerprint string     // a hash of what an apply has to share with its preview
}

// New works out a catalog. keyedHash is for hashes that cover secrets.
func New(c *config.Config, secrets *config.Secrets, keyedHash func([]byte) string) (*Catalog, error) {
	cat := &Catalog{
		Config:  c,
		Secrets: secrets.With(c),
		byName:  map[string]*Environment{},
		hash:    keyedHash,
		rotated: map[jobKind][]string{},
	}
	cat.Mask = cat.NewMasker()
	for _, name := range c.Names() {
		env, err := cat.describe(c.Environments[name])
		if err != nil {
			return nil, err
		}
		cat.Environments = append(cat.Environments, env)
		cat.byName[name] = env
	}
	for _, env := range cat.Environments {
		cat.link(env)
	}
	cat.Node = cat.describeNode()
	return cat, nil
}

// link ties an environment to those in its `after`, and first ties those. The configuration has no circles.
func (c *Catalog) link(env *Environment) {
	if env.Depth != 0 {
		return
	}
	env.Depth = 1
	for _, name := range env.After {
		if first := c.Env(name); first != nil {
			c.link(first)
			first.Dependents = append(first.Dependents, env.Name)
			env.Depth = max(env.Depth, first.Depth+1)
		}
	}
}

func (c *Catalog) describe(settings *config.Environment) (env *Environment, err error) {
	env = &Environment{Environment: settings, RepoKey: strings.ToLower(string(settings.Repo)), WatchSpec: WatchSpec(settings)}
	env.ToolSecrets, env.RunsHere = c.Secrets.Tools[env.Name]
	env.Target = c.hash(env.target())
	env.NodeFingerprint = c.hash(append(plainJSON(env.ToolSecrets.Lasting()), c.Config.DataDir...))
	if env.RunsHere || env.Queue != config.DefaultQueue {
		env.SettingsHash = c.hash(plainJSON(env.executed(c.Config.Identity.Issuer)))
	}
	if env.RunsHere {
		env.User, err = lookupUser(settings)
	}
	if err != nil && !env.IsDeclared() { // a folder can keep no node from working
		env.ToolSecrets.Fault = err
		return env, nil
	}
	return env, err
}

// Env returns the environment of that name, or nil if it is not configured.
func (c *Catalog) Env(name string) *Environment { return c.byName[name] }

// NewMasker returns a masker that knows every configured secret.
func (c *Catalog) NewMasker() *mask.Masker {
	m := mask.New(c.Secrets.Own()...)
	for _, tools := range c.Secrets.Tools {
		m.Add(tools.Masked...)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, values := range c.rotated {
		m.Add(values...)
	}
	return m
}

// Behind reports whether its templates' environments were made of other roots than this version.
func (c *Catalog) Behind(roots string) bool {
	return c.Config != nil && len(c.Config.Templates) > 0 && c.Config.Roots.Version != roots
}

func (c *Catalog) describeNode() storage.Node {
	host, _ := os.Hostname() // only for messages
	file := c.Config.Declared()
	node := storage.Node{Host: host, DataDir: file.DataDir, Queues: c.Secrets.Queues, Secrets: map[string]string{}}
	rules := plainJSON(config.Config{Identity: file.Identity, People: file.People, Admins: file.Admins, Environments: file.Environments})
	for _, t := range file.Templates {
		rules = fmt.Append(rules, t.Text())
	}
	for _, env := range c.Environments {
		if env.IsDeclared() {
			rules = fmt.Append(rules, env.CloneURL, env.Unexpanded().Lasting()) // its JSON leaves out what may be secret
		}
		if queue := string(env.Queue); env.RunsHere {
			node.Secrets[queue] = c.hash([]byte(node.Secrets[queue] + env.NodeFingerprint))
		}
	}
	node.Rules = c.hash(rules)
	return node
}

// Audited returns the settings for the audit record, and a hash that changes with them or with a secret.
func (c *Catalog) Audited() (settings json.RawMessage, hash string) {
	shared := *c.Config.Declared()
	shared.Listen = "" // each node's own, as is the next
	shared.Workers = 0
	hashes := map[string]string{}
	for _, env := range c.Environments {
		hashes[env.Name] = env.SettingsHash
	}
	return plainJSON(shared), c.hash(fmt.Append(plainJSON(shared), hashes))
}

func plainJSON[T config.Config | config.Credentials | executed](value T) []byte {
	text, _ := json.Marshal(value) // plain data cannot fail
	return text
}
