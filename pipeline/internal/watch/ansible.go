package watch

import (
	"path"
	"regexp"
	"strings"
)

func (r *resolver) addAnsible(spec Spec) {
	if dir, ok := r.add(spec.AnsibleDir, claim{tools: ansibleTool, why: "the ansible settings"}); ok {
		r.addAnsibleConfig(dir)
	}
	if spec.Playbook != "" {
		r.addWithVariables(spec.Playbook)
		r.add(path.Join(path.Dir(spec.Playbook), "roles"), claim{tools: ansibleTool, why: "the ansible settings"})
		if _, ok := r.file(spec.Playbook); !ok && !r.inSubmodule(spec.Playbook) {
			r.set.Missing = append(r.set.Missing, spec.Playbook)
		}
	}
	for _, name := range spec.Inventories {
		r.addWithVariables(name)
	}
	for _, name := range spec.AnsibleFiles {
		r.add(name, claim{tools: ansibleTool, why: "the ansible settings"})
	}
}

// addWithVariables watches an inventory or a playbook, and the variables that Ansible silently does without
// if they are absent: those beside a file, or inside a folder.
func (r *resolver) addWithVariables(name string) {
	if actual, ok := r.add(name, claim{tools: ansibleTool, why: "the ansible settings"}); ok && r.isFolder(actual) {
		return
	}
	r.add(path.Join(path.Dir(name), "group_vars"), claim{tools: ansibleTool, why: "the ansible settings"})
	r.add(path.Join(path.Dir(name), "host_vars"), claim{tools: ansibleTool, why: "the ansible settings"})
}

func (r *resolver) isFolder(name string) bool {
	entries := r.tree.Under(name)
	return len(entries) > 0 && entries[0].Path != name
}

func (r *resolver) addAnsibleConfig(dir string) {
	file, ok := r.file(path.Join(dir, "ansible.cfg"))
	if !ok || r.err != nil {
		return
	}
	var content []byte
	content, r.err = r.tree.Read(file)
	for key, value := range defaultsSection(string(content)) {
		for _, name := range configuredPaths(key, value) {
			name = strings.ReplaceAll(unquote(name), "{{CWD}}", ".")
			switch {
			case name == "", name[0] == '~', name[0] == '$':
			case key == "inventory":
				r.addWithVariables(from(dir, name))
			default:
				r.add(from(dir, name), claim{tools: ansibleTool, why: "the ansible settings"})
			}
		}
	}
}

var vaultLabel = regexp.MustCompile(`[^,@]*@`)

// configuredPaths splits the value of a key of ansible.cfg, if that key names files that Ansible reads.
func configuredPaths(key, value string) []string {
	switch key {
	case "inventory":
		return strings.Split(value, ",")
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

// defaultsSection reads [defaults] in the dialect of Python's configparser, as Ansible sets it up.
func defaultsSection(text string) map[string]string {
	values := map[string]string{}
	section, key, keyIndent := "", "", 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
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
		case section == "defaults" && separator > 0:
			key, keyIndent = strings.ToLower(strings.TrimSpace(line[:separator])), indent
			values[key] = line[separator+1:]
		}
	}
	return values
}

func unquote(text string) string { return strings.Trim(strings.TrimSpace(text), `"'`) }
