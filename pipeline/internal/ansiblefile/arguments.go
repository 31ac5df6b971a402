package ansiblefile

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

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

// Argument is one of the pathOptions with its value or, with no key, any other word.
type Argument struct{ Key, Text string }

// IsPlaybook reports whether it names one more playbook.
func (arg Argument) IsPlaybook() bool {
	return arg.Key == "" && !strings.HasPrefix(arg.Text, "-") && !strings.Contains(arg.Text, "=") && IsYAML(arg.Text)
}

// Arguments reads the command line of ansible-playbook.
func Arguments(words []string) (args []Argument) {
	for i := 0; i < len(words); i++ {
		key, text := pathOption(words[i])
		switch {
		case key == "":
			text = words[i]
		case text == "" && i+1 < len(words):
			i++
			text = words[i]
		}
		args = append(args, Argument{key, text})
	}
	return args
}

var vaultLabel = regexp.MustCompile(`[^,@]*@`)

// ConfiguredPaths splits the value of a key of ansible.cfg, if that key names files that Ansible reads.
func ConfiguredPaths(key, value string) []string {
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

// IsYAML goes by the name.
func IsYAML(name string) bool { return path.Ext(name) == ".yml" || path.Ext(name) == ".yaml" }
