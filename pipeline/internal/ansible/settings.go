package ansible

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/plangate/plangate/pipeline/internal/proc"
)

// searchPath is a list of folders that we add to. Its variable replaces the user's list, so we repeat that list.
type searchPath struct {
	variable string
	key      string // in ansible.cfg
	setting  string // in the output of ansible-config
	standard string
}

var (
	callbackPath = searchPath{
		"ANSIBLE_CALLBACK_PLUGINS", "callback_plugins", "DEFAULT_CALLBACK_PLUGIN_PATH",
		"~/.ansible/plugins/callback:/usr/share/ansible/plugins/callback",
	}
	rolesPath = searchPath{
		"ANSIBLE_ROLES_PATH", "roles_path", "DEFAULT_ROLES_PATH",
		"~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles",
	}
	collectionsPath = searchPath{
		"ANSIBLE_COLLECTIONS_PATH", "collections_path", "COLLECTIONS_PATHS",
		"~/.ansible/collections:/usr/share/ansible/collections",
	}
)

// baseEnv is what every Ansible program gets on top of the Runner's environment.
func (p Playbook) baseEnv() []string {
	locale := "C.UTF-8" // Ansible refuses to start in a locale that is not installed, or not UTF-8
	if runtime.GOOS == "darwin" {
		locale = "en_US.UTF-8"
	}
	env := []string{
		"LC_ALL=" + locale,
		"ANSIBLE_NOCOLOR=true",
		"ANSIBLE_FORCE_COLOR=false",
		"ANSIBLE_DEPRECATION_WARNINGS=false",
		"ANSIBLE_LOCAL_TEMP=" + p.temp(), // rendered templates outlive a killed run
		// By default a broken source is a warning, and the hosts above the mistake still run.
		"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=true",
	}
	// Ansible ignores the file in a world-writable folder, lest a stranger put it there.
	if config := filepath.Join(p.Dir, "ansible.cfg"); p.Runner.Getenv("ANSIBLE_CONFIG") == "" && isOurs(config) {
		env = append(env, "ANSIBLE_CONFIG="+config)
	}
	return env
}

// temp is a private folder in which Ansible may make links, as it does when it unpacks a collection.
func (p Playbook) temp() string {
	if p.Runner.Sandbox == nil {
		return p.Scratch
	}
	return p.Runner.Getenv("TMPDIR")
}

// PrivateEnv moves into folder what Ansible would keep for later runs: with a cached fact or inventory, or an open
// connection, a preview would decide what an apply does.
func PrivateEnv(folder string) []string {
	return append(ConnectionEnv(folder),
		"PLANGATE_LOCAL_TEMP="+folder, // for our plugin
		"ANSIBLE_CACHE_PLUGIN=memory",
		"ANSIBLE_INVENTORY_CACHE_PLUGIN=memory",
		"ANSIBLE_GALAXY_CACHE_DIR="+filepath.Join(folder, "galaxy"),
	)
}

// ConnectionEnv keeps the sockets of shared connections in folder.
func ConnectionEnv(folder string) []string {
	return []string{"ANSIBLE_SSH_CONTROL_PATH_DIR=" + folder, "ANSIBLE_PERSISTENT_CONTROL_PATH_DIR=" + folder}
}

func isOurs(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}

// Env is what a program that calls Ansible needs, on top of the Runner's environment, to load the playbook as we do.
func (p Playbook) Env(ctx context.Context) ([]string, error) {
	env, err := p.searchEnv(ctx, map[searchPath]string{})
	for _, arg := range p.Args {
		if file, ok := strings.CutPrefix(arg, "--vault-password-file="); ok {
			env = append(env, "ANSIBLE_VAULT_PASSWORD_FILE="+file)
		}
	}
	return slices.Concat(p.baseEnv(), env), err
}

// searchEnv puts our folders, and what Install installed, ahead of the user's own.
func (p Playbook) searchEnv(ctx context.Context, ours map[searchPath]string) ([]string, error) {
	if _, err := os.Stat(p.Galaxy); err == nil {
		ours[rolesPath] = p.rolesDir()
		ours[collectionsPath] = p.collectionsDir()
	}
	var env []string
	var configured map[string]string
	for path, dir := range ours {
		if configured == nil && p.mayCustomise(path) {
			var err error
			if configured, err = p.configuredPaths(ctx); err != nil {
				return nil, err
			}
		}
		theirs, ok := configured[path.setting]
		if !ok {
			theirs = path.standard
		}
		env = append(env, path.variable+"="+strings.TrimSuffix(dir+":"+theirs, ":"))
	}
	return env, nil
}

// mayCustomise spares most runs the half second that ansible-config takes.
func (p Playbook) mayCustomise(path searchPath) bool {
	getenv := p.Runner.Getenv
	if getenv(path.variable)+getenv(path.variable+"S")+getenv("ANSIBLE_HOME")+getenv("ANSIBLE_CONFIG") != "" {
		return true
	}
	home := getenv("HOME")
	if home == "" {
		home, _ = os.UserHomeDir()
	}
	sets := regexp.MustCompile(`(?im)^\s*(home|` + path.key + `s?)\s*[=:]`)
	files := []string{filepath.Join(p.Dir, "ansible.cfg"), filepath.Join(home, ".ansible.cfg"), "/etc/ansible/ansible.cfg"}
	return slices.ContainsFunc(files, func(file string) bool {
		if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
			return true // only Ansible, in its sandbox, may follow it
		}
		text, err := os.ReadFile(file)
		return err == nil && sets.Match(text)
	})
}

// configuredPaths asks Ansible for its lists of folders, by the name of the setting.
func (p Playbook) configuredPaths(ctx context.Context) (map[string]string, error) {
	var dump []byte
	end, err := p.execute(ctx, &dump, proc.Command{
		Path: p.sibling("ansible-config"),
		Args: []string{"dump", "--format", "json"},
		Env:  append(p.baseEnv(), "ANSIBLE_VERBOSITY=0"),
	})
	if err != nil {
		return nil, err
	}
	if end.status != 0 {
		return nil, &badConfig{end}
	}
	var settings []struct {
		Name  string
		Value json.RawMessage
	}
	if err := json.Unmarshal(dump, &settings); err != nil {
		return nil, fmt.Errorf("cannot read the output of ansible-config: %w", err)
	}
	paths := map[string]string{}
	for _, setting := range settings {
		var dirs []string
		if json.Unmarshal(setting.Value, &dirs) == nil {
			paths[setting.Name] = strings.Join(dirs, ":")
		}
	}
	return paths, nil
}

// badConfig is a configuration that Ansible refuses: a problem of the playbook's, not an error of ours.
type badConfig struct{ exit }

func (b *badConfig) Error() string { return b.complaint() }

func (p Playbook) sibling(program string) string {
	dir, _ := filepath.Split(p.Binary)
	return dir + program
}
