package watch

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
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

// pathOptions gives the key of ansible.cfg that means the same as an option.
var pathOptions = map[string]string{
	"-e": "extra_vars", "--extra-vars": "extra_vars",
	"-i": "inventory", "--inventory": "inventory", "--inventory-file": "inventory",
	"-l": "limit", "--limit": "limit",
	"-M": "library", "--module-path": "library",
	"--vault-id":            "vault_identity_list",
	"--vault-password-file": "vault_password_file", "--vault-pass-file": "vault_password_file",
	"--become-password-file": "become_password_file", "--become-pass-file": "become_password_file",
	"--connection-password-file": "connection_password_file", "--conn-pass-file": "connection_password_file",
	"--private-key": "private_key_file", "--key-file": "private_key_file",
}

// shortOption may follow flags, as in -vve@file.
var shortOption = regexp.MustCompile(`(?s)^-[vbDkKCJ]*([eilM])=?(.*)`)

// pathOption returns which of the pathOptions an argument is, and the value that is attached to it.
func pathOption(arg string) (key, attached string) {
	if match := shortOption.FindStringSubmatch(arg); match != nil {
		return pathOptions["-"+match[1]], match[2]
	}
	written, attached, _ := strings.Cut(arg, "=")
	for _, name := range slices.Sorted(maps.Keys(pathOptions)) {
		if len(written) > len("--") && strings.HasPrefix(name, written) { // options may be cut short
			return pathOptions[name], attached
		}
	}
	return "", ""
}

// argument is one of the pathOptions with its value or, with no key, any other word.
type argument struct{ key, text string }

func (arg argument) isPlaybook() bool {
	return arg.key == "" && !strings.HasPrefix(arg.text, "-") && !strings.Contains(arg.text, "=") && isYAML(arg.text)
}

func ansibleArguments(words []string) (args []argument) {
	for i := 0; i < len(words); i++ {
		key, text := pathOption(words[i])
		switch {
		case key == "":
			text = words[i]
		case text == "" && i+1 < len(words):
			i++
			text = words[i]
		}
		args = append(args, argument{key, text})
	}
	return args
}

func (a *ansible) addArgs(words []string) {
	c := byAnsible("ansible.args", place{})
	for _, arg := range ansibleArguments(words) {
		file, isFile := strings.CutPrefix(arg.text, "@")
		switch {
		case arg.key == "extra_vars" && isFile:
			_, inside := a.add(from(a.dir, file), c)
			a.overridden = a.overridden || !inside
			a.readVariablesIn(from(a.dir, file), a.outermost())
		case arg.key == "extra_vars":
			a.defineInline(arg.text)
		case arg.key != "":
			a.addSetting(a.dir, arg.key, arg.text, c)
		case arg.isPlaybook():
			a.addPlaybook(from(a.dir, arg.text), c)
		default:
			a.mention(a.dir, arg.text, c.guessed(), inProse)
		}
	}
}

func (a *ansible) addConfig(name string) {
	text, _ := a.text(name)
	values := configValues(text)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		c := byAnsible(key, place{file: name})
		if setting, ok := strings.CutPrefix(key, "defaults."); ok {
			c.what = setting
			a.addSetting(path.Dir(name), setting, values[key], c)
		} else if strings.HasSuffix(key, "_args") {
			a.mention(a.dir, values[key], c.guessed(), inProse)
		}
	}
}

// addSetting watches the paths in the value of a key of ansible.cfg, which start at dir.
func (a *ansible) addSetting(dir, key, text string, c reason) {
	for _, name := range configuredPaths(key, text) {
		name = strings.ReplaceAll(unquote(name), "{{CWD}}", ".")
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
	if !isYAML(name) {
		return
	}
	a.document(name).eachText(func(n *node) {
		source, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(n.text, "git+"), "file://"), ",")
		if !strings.Contains(source, ":") && (strings.Contains(source, "/") || isYAML(source)) {
			for _, dir := range []string{a.dir, path.Dir(name)} {
				a.addInstalled(from(dir, source), byAnsible("a requirement", n.place))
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

var vaultLabel = regexp.MustCompile(`[^,@]*@`)

// configuredPaths splits the value of a key of ansible.cfg, if that key names files that Ansible reads.
func configuredPaths(key, value string) []string {
	switch key {
	case "inventory":
		return strings.Split(value, ",")
	case "limit":
		var files []string
		for part := range strings.SplitSeq(value, ",") {
			if _, file, ok := strings.Cut(part, "@"); ok {
				files = append(files, file)
			}
		}
		return files
	case "vault_identity_list":
		return strings.Split(vaultLabel.ReplaceAllString(value, ""), ",")
	case "roles_path", "collections_path", "collections_paths", "library", "module_utils":
		return strings.Split(value, ":")
	case "vault_password_file", "become_password_file", "connection_password_file", "private_key_file":
		return []string{value}
	}
	if strings.HasSuffix(key, "_plugins") {
		return strings.Split(value, ":")
	}
	return nil
}

var inlineComment = regexp.MustCompile(`\s;.*`)

// configValues reads each section.key in the dialect of Python's configparser, as Ansible sets it up.
func configValues(text string) map[string]string {
	values := map[string]string{}
	var section, key string
	var keyIndent int
	for line := range strings.Lines(text) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		line = strings.TrimSpace(inlineComment.ReplaceAllString(line, ""))
		separator := strings.IndexAny(line, "=:")
		switch {
		case line == "", line[0] == '#', line[0] == ';':
		case key != "" && indent > keyIndent:
			values[key] += "\n" + line
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
			key = ""
		case separator > 0:
			key = section + "." + strings.ToLower(strings.TrimSpace(line[:separator]))
			keyIndent = indent
			values[key] = line[separator+1:]
		}
	}
	return values
}
