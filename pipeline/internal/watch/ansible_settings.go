package watch

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

// addSettings watches what the settings, the arguments and ansible.cfg name.
func (a *ansible) addSettings(spec Spec) {
	a.add(spec.AnsibleDir, byAnsible("ansible.dir", place{}))
	for _, name := range slices.Concat(spec.Requirements, spec.AnsibleFiles) {
		a.add(name, byAnsible("the ansible settings", place{}))
		a.addRequirements(name)
	}
	a.unread = a.unread || len(spec.Generated) > 0
	a.addConfig(from(a.dir, "ansible.cfg"))
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		c := byAnsible("env."+name, place{})
		key, isSetting := strings.CutPrefix(strings.ToLower(name), "ansible_")
		if isSetting {
			a.addSetting(a.dir, key, spec.Env[name], c)
		}
		if name == "ANSIBLE_CONFIG" {
			a.add(from(a.dir, spec.Env[name]), c)
			a.addConfig(from(a.dir, spec.Env[name]))
			a.addConfig(from(a.dir, spec.Env[name]+"/ansible.cfg"))
		}
		a.mention(a.dir, spec.Env[name], c.guessed(), inProse)
	}
	for _, name := range spec.Inventories {
		a.addInventory(name, byAnsible("ansible.inventory", place{}))
	}
	a.addArgs(spec.AnsibleArgs)
}

func (a *ansible) addArgs(words []string) {
	c := byAnsible("ansible.args", place{})
	for _, arg := range ansiblefile.Arguments(words) {
		file, isFile := strings.CutPrefix(arg.Text, "@")
		switch {
		case arg.Key == "extra_vars" && isFile:
			_, inside := a.add(from(a.dir, file), c)
			a.overridden = a.overridden || !inside
			a.readVariablesIn(from(a.dir, file), a.outermost())
		case arg.Key == "extra_vars":
			a.defineInline(arg.Text)
		case arg.Key != "":
			a.addSetting(a.dir, arg.Key, arg.Text, c)
		case arg.IsPlaybook():
			a.addPlaybook(from(a.dir, arg.Text), c)
		default:
			a.mention(a.dir, arg.Text, c.guessed(), inProse)
		}
	}
}

func (a *ansible) addConfig(name string) {
	text, _ := a.text(name)
	for _, f := range ansiblefile.ParseConfig(name, text) {
		c := byAnsible(f.Key, place{file: name})
		if setting, ok := strings.CutPrefix(f.Key, "defaults."); ok {
			c.what = setting
			a.addSetting(path.Dir(name), setting, f.Value.Text, c)
		} else if strings.HasSuffix(f.Key, "_args") {
			a.mention(a.dir, f.Value.Text, c.guessed(), inProse)
		}
	}
}

// addSetting watches the paths in the value of a key of ansible.cfg, which start at dir.
func (a *ansible) addSetting(dir, key, text string, c reason) {
	for _, name := range ansiblefile.ConfiguredPaths(key, text) {
		name = strings.ReplaceAll(ansiblefile.Unquote(name), "{{CWD}}", ".")
		if name == "" || name[0] == '~' || name[0] == '$' {
			continue
		}
		name = from(dir, name)
		switch key {
		case "inventory":
			a.addInventory(name, c)
			continue
		case "roles_path":
			a.rolesPath = appendNew(a.rolesPath, name)
		case "collections_path", "collections_paths":
			a.collectionsPath = appendNew(a.collectionsPath, name)
		}
		a.add(name, c)
	}
}

// addRequirements watches the roles and collections that are installed from the repository itself.
func (a *ansible) addRequirements(name string) {
	if !ansiblefile.IsYAML(name) {
		return
	}
	a.document(name).EachText(func(n *node) {
		source, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(n.Text, "git+"), "file://"), ",")
		if !strings.Contains(source, ":") && (strings.Contains(source, "/") || ansiblefile.IsYAML(source)) {
			for _, dir := range []string{a.dir, path.Dir(name)} {
				a.addInstalled(from(dir, source), byAnsible("a requirement", placeOfNode(n)))
			}
		}
	})
}

func (a *ansible) addInstalled(name string, c reason) {
	if _, inside := a.add(name, c); inside && a.first("requirement", name) {
		a.addRequirements(name)
		a.installed = appendNew(a.installed, name)
	}
}
