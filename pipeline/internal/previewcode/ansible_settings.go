package previewcode

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

// harmlessSetting cannot have Ansible run anything. An inventory is judged by what it holds.
var harmlessSetting = regexp.MustCompile(`^(colors\.\w+|diff\.\w+|\w+\.(forks|(\w+_)?timeout|retries|pipelining|host_key_checking|nocows|` +
	`(no|force_)color|\w+_warnings|retry_files_enabled|display_\w+|gathering|gather_subset|ansible_managed|remote_(user|port)|inventory|` +
	`(internal_)?poll_interval|force_handlers|any_errors_fatal|callback_result_format|result_format|bin_ansible_callbacks|verbosity|` +
	`show_\w+|inject_facts_as_vars|error_on_\w+|become(_user|_ask_pass)?|private_key_file|control_path(_dir)?|scp_if_ssh|transfer_method))$`)

var (
	pluginFolder = regexp.MustCompile(`^(library|module_utils|(action|become|cache|callback|cliconf|connection|doc_fragment|filter|` +
		`httpapi|inventory|lookup|netconf|shell|strategy|terminal|test|vars)_plugins)$`)
	notAPlugin = regexp.MustCompile(`\.(md|rst|txt)$|/\.git\w+$`)
)

// settings searches ansible.cfg, the inventories and what the arguments name, as one playbook sees them.
// It returns that playbook, and those among the arguments.
func (a *ansible) settings(playbook string) (playbooks []string) {
	in := context{playbookDir: path.Dir(playbook), dir: a.dir}
	configs := []string{path.Join(a.dir, "ansible.cfg")}
	if name := a.spec.Env["ANSIBLE_CONFIG"]; name != "" {
		configs = append(configs, from(a.dir, name), from(a.dir, name)+"/ansible.cfg")
	}
	for _, name := range configs {
		a.readConfig(path.Clean(name), in)
	}
	for _, name := range slices.Sorted(maps.Keys(a.spec.Env)) {
		if key, ok := strings.CutPrefix(name, "ANSIBLE_"); ok {
			a.followSetting(a.dir, strings.ToLower(key), a.spec.Env[name], in)
		}
	}
	for _, name := range a.spec.Inventories {
		a.inventory(name, in)
	}
	for _, name := range a.spec.AnsibleFiles {
		a.addPasswordScript(name)
	}
	playbooks = []string{playbook}
	for _, arg := range ansiblefile.Arguments(a.spec.AnsibleArgs) {
		file, isFile := strings.CutPrefix(arg.Text, "@")
		switch {
		case arg.Key == "extra_vars" && isFile:
			a.readVariables(path.Clean(from(a.dir, file)), in)
		case arg.Key == "extra_vars":
			a.define(a.inline(arg.Text), in)
		case arg.IsPlaybook():
			playbooks = append(playbooks, from(a.dir, arg.Text))
		case arg.Key != "":
			a.followSetting(a.dir, arg.Key, arg.Text, in)
		default:
			a.addScripts("ansible.args", arg.Text, a.dir)
		}
	}
	return playbooks
}

// inline reads the value of -e: YAML, or key=value pairs.
func (a *ansible) inline(text string) *node {
	key := "-e " + text
	if a.documents[key] == nil {
		a.documents[key] = ansiblefile.SplitArguments(&node{IsText: true, Text: text})
		if strings.HasPrefix(text, "{") {
			a.documents[key], _ = ansiblefile.ParseYAML("", text) // a mistake is Ansible's to report
		}
	}
	return a.documents[key]
}

func (a *ansible) readConfig(name string, in context) {
	text, whole := a.text(name)
	if !whole {
		a.addUnreadable(name)
	}
	for _, f := range ansiblefile.ParseConfig(name, text) {
		_, key, _ := strings.Cut(f.Key, ".")
		value := f.Value.Text
		// Any value may be a template, or be quoted by another.
		isHarmless := harmlessSetting.MatchString(f.Key) && !anyLookup.MatchString(value) && !strings.Contains(value, "{%")
		if !isHarmless && !systemProgram.MatchString(value) {
			a.note(key+" in ansible.cfg", f.Span, "ansible.cfg", f.Key, value)
		}
		a.followSetting(path.Dir(name), key, value, in)
	}
}

// followSetting searches what a key of ansible.cfg names. Its paths start at dir.
func (a *ansible) followSetting(dir, key, value string, in context) {
	if connectionVariable.MatchString("ansible_"+key) || key == "interpreter_python" {
		a.addScripts(key, value, a.dir)
	}
	for _, name := range ansiblefile.ConfiguredPaths(key, value) {
		name = strings.ReplaceAll(ansiblefile.Unquote(name), "{{CWD}}", anchored(a.dir))
		if name == "" {
			continue
		}
		name = path.Clean(from(dir, name))
		switch {
		case key == "inventory":
			a.inventory(name, in)
		case key == "roles_path":
			a.rolesPath = appendNew(a.rolesPath, name)
		case strings.HasPrefix(key, "collections_path"):
			a.addCollections(strings.TrimSuffix(name, "/ansible_collections"))
		case pluginFolder.MatchString(key):
			a.addPlugins("a plugin or module", name)
		default:
			a.addPasswordScript(name)
		}
	}
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (a *ansible) addPasswordScript(name string) {
	if a.isProgram(name) {
		a.addFile("a script that prints a password", name)
		a.addScript("Ansible", name, a.dir)
	}
}

func (a *ansible) inventory(name string, in context) {
	dir := name
	if !a.isDir(name) {
		dir = path.Dir(name)
	}
	a.inventoryDirs = appendNew(a.inventoryDirs, dir)
	a.variablesBeside(dir, in)
	for _, file := range a.filesUnder(name) {
		below := "/" + strings.TrimPrefix(file, name)
		isVariables := strings.Contains(below, "/group_vars/") || strings.Contains(below, "/host_vars/")
		if !isVariables {
			a.readInventory(file, in)
		}
	}
}

// readInventory reads a file in each way in which Ansible may.
func (a *ansible) readInventory(name string, in context) {
	if a.isProgram(name) {
		a.addFile("an inventory script", name)
		a.addScript("the inventory", name, a.dir)
		return
	}
	var root *node
	text, whole := a.text(name)
	if start := strings.TrimSpace(ansiblefile.Decode(text)); !whole || !strings.HasPrefix(start, "[") {
		root = a.document(name, false)
	}
	if plugin, ok := root.Find("plugin"); ok {
		a.note("the inventory plugin "+plugin.Value.String(), plugin.Span, "inventory plugin", a.meanings.of(plugin.Value))
		root.EachText(func(n *node) { // any of them may be an expression
			a.scanField(name, field{Key: "when", Value: n}, in)
		})
	}
	for _, group := range root.AllFields() {
		a.scanField(name, group, in)
	}
	root.Each(func(group *node) {
		a.define(group.Field("vars"), in)
		for _, host := range group.Field("hosts").AllFields() {
			a.define(host.Value, in)
		}
	})
	if root == nil || !root.IsMap || !ansiblefile.IsYAML(name) {
		key := "INI " + name
		if a.documents[key] == nil {
			a.documents[key] = ansiblefile.ParseInventory(name, text)
		}
		a.define(a.documents[key], in)
	}
}

func (f *finder) addPlugins(what, dir string) {
	for _, file := range f.filesUnder(dir) {
		if !notAPlugin.MatchString(file) {
			f.addFile(what, file)
		}
	}
}

func (a *ansible) addPluginsBeside(dir string) {
	for _, name := range a.entries(dir) {
		if pluginFolder.MatchString(path.Base(name)) && a.first("plugins", name) {
			a.addPlugins("a plugin or module", name)
		}
	}
}

func (a *ansible) collectionsIn(dir string) (collections []string) {
	for _, namespace := range a.entries(dir) {
		collections = append(collections, a.entries(namespace)...)
	}
	return collections
}

// addCollections notes the plugins of those that are kept in the repository, and the file that can reroute them.
func (a *ansible) addCollections(dir string) {
	dir = path.Join(dir, "ansible_collections")
	a.collectionsPath = appendNew(a.collectionsPath, dir)
	for _, collection := range a.collectionsIn(dir) {
		a.addPlugins("a plugin or module", collection+"/plugins")
		a.addPlugins("a collection's routing", collection+"/meta/runtime.yml")
	}
}

// addInstalledCollections notes all the plugins of each as one item.
func (a *ansible) addInstalledCollections(dir string) {
	for _, collection := range a.collectionsIn(dir) {
		var parts []string
		for _, file := range a.filesUnder(collection + "/plugins") {
			if !notAPlugin.MatchString(file) {
				parts = append(parts, strings.TrimPrefix(file, dir), a.contentDigest(file))
			}
		}
		routing := a.document(collection+"/meta/runtime.yml", true).Field("plugin_routing")
		if len(parts) > 0 || routing != nil {
			name := strings.ReplaceAll(strings.TrimPrefix(collection, dir+"/"), "/", ".")
			a.note("the plugins of the collection "+name, span{File: collection + "/plugins"}, append(parts, name, a.meanings.of(routing))...)
		}
	}
}

// noteRequirements follows a file of requirements to the other files, and to the repository's own roles, that it names.
func (a *ansible) noteRequirements(name string) {
	if !a.first("requirements", name) || !a.isFile(name) {
		return
	}
	text, _ := a.text(name)
	root, err := ansiblefile.ParseYAML(name, text)
	if err != nil || !ansiblefile.IsYAML(name) {
		a.downloads = append(a.downloads, digest(name, a.contentDigest(name)))
		return
	}
	a.downloads = append(a.downloads, digest(name, a.meanings.of(root)))
	if !slices.Contains(a.spec.Requirements, name) && root.Field("roles") == nil && root.Field("collections") == nil {
		return
	}
	root.EachText(func(n *node) {
		source, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(n.Text, "git+"), "file://"), ",")
		if strings.ContainsAny(source, "/.") {
			for _, file := range slices.Concat(a.filesUnder(from(a.dir, source)), a.filesUnder(from(path.Dir(name), source))) {
				a.noteRequirements(file)
			}
		}
	})
}
