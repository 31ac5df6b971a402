package ansible

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// plainName leaves out what Ansible reads in a name as a range, a port, a pattern or a template.
var plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.@+-]*$`)

const nameRule = "use only letters, digits and _ . @ + -"

// inventoryHost is one host of a Terraform output. Zero values are not set.
type inventoryHost struct {
	address, user string
	port          int
	groups        []string
}

// Inventory turns a Terraform output shaped {name: {host, port, user, groups}} into a static inventory,
// to be saved with the extension .yml. Every host is in group, the output's name.
// Errors name hosts and keys but never a value, as the output may be sensitive.
func Inventory(group string, output json.RawMessage) (content []byte, hosts int, err error) {
	if !plainName.MatchString(group) {
		return nil, 0, fmt.Errorf("the output %q cannot name a group: %s", group, nameRule)
	}
	var entries map[string]json.RawMessage
	if json.Unmarshal(output, &entries) != nil {
		return nil, 0, fmt.Errorf("the output %q must be a map shaped {name: {host, port, user, groups}}", group)
	}

	var yaml bytes.Buffer
	yaml.WriteString("all:\n  hosts:\n")
	members := map[string][]string{group: nil}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		host, err := parseHost(name, entries[name])
		if err != nil {
			return nil, 0, fmt.Errorf("the output %q, host %q: %w", group, name, err)
		}
		host.write(&yaml, name)
		for _, g := range sortedSet(append(host.groups, group)) {
			members[g] = append(members[g], name)
		}
	}
	delete(members, "all")
	yaml.WriteString("  children:\n")
	for _, g := range slices.Sorted(maps.Keys(members)) {
		fmt.Fprintf(&yaml, "    %+q:\n      hosts:\n", g)
		for _, name := range members[g] {
			fmt.Fprintf(&yaml, "        %+q:\n", name)
		}
	}
	return yaml.Bytes(), len(entries), nil
}

// write tags text as !unsafe, which keeps Jinja away from it. Go's escapes are all valid in YAML.
func (h inventoryHost) write(yaml *bytes.Buffer, name string) {
	fmt.Fprintf(yaml, "    %+q:\n", name)
	if h.address != "" {
		fmt.Fprintf(yaml, "      ansible_host: !unsafe %+q\n", h.address)
	}
	if h.port != 0 {
		fmt.Fprintf(yaml, "      ansible_port: %d\n", h.port)
	}
	if h.user != "" {
		fmt.Fprintf(yaml, "      ansible_user: !unsafe %+q\n", h.user)
	}
}

func parseHost(name string, entry json.RawMessage) (host inventoryHost, err error) {
	if !plainName.MatchString(name) {
		return host, errors.New("this name would mean something else to Ansible: " + nameRule)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(entry, &fields) != nil {
		return host, errors.New("must be an object with any of host, port, user and groups")
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if err := host.set(key, fields[key]); err != nil {
			return host, fmt.Errorf("%q %w", key, err)
		}
	}
	return host, nil
}

func (h *inventoryHost) set(key string, value json.RawMessage) error {
	null := string(value) == "null"
	switch key {
	case "host":
		// Falling back from an empty address to the name could reach another machine; ssh reads "-…" as an option.
		if !null && (json.Unmarshal(value, &h.address) != nil || h.address == "" || h.address[0] == '-') {
			return errors.New("must be a host name or an address, or null to use the host's own name")
		}
	case "user":
		if json.Unmarshal(value, &h.user) != nil {
			return errors.New("must be a string")
		}
	case "port":
		port, err := strconv.ParseUint(strings.Trim(string(value), `"`), 10, 16)
		if !null && (err != nil || port == 0) {
			return errors.New("must be a whole number from 1 to 65535")
		}
		h.port = int(port)
	case "groups":
		if json.Unmarshal(value, &h.groups) != nil {
			return errors.New("must be a list of strings")
		}
		h.groups = slices.DeleteFunc(h.groups, func(g string) bool { return g == "" })
		if slices.ContainsFunc(h.groups, func(g string) bool { return !plainName.MatchString(g) }) {
			return errors.New("has a name that Ansible would not read as it stands: " + nameRule)
		}
	default:
		return errors.New("is not a known key: use host, port, user or groups")
	}
	return nil
}
