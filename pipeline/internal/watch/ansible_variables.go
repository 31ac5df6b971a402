package watch

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

// definition is one place that gives a variable a value.
type definition struct {
	name   string
	source *node
	role   string
}

// use is a variable as the code in one place sees it.
type use struct{ name, playbookDir, role, dir string }

func (a *ansible) evaluate(n *node, in context) value {
	return a.valueOf(n, func(n *node) value { return a.render(n, in) })
}

// define notes the variables of a map, or of a list of maps.
func (a *ansible) define(variables *node, in context) {
	for _, item := range variables.List() {
		for _, f := range item.AllFields() {
			a.defineOne(f.Key, f.Value, in)
		}
	}
}

func (a *ansible) defineOne(name string, source *node, in context) {
	if source == nil || !a.spend(1) {
		return
	}
	if in.scope != nil { // the loop's item is gone by the time that the variable is used
		a.defineValue(name, source, a.evaluate(source, in), in)
		return
	}
	a.note(definition{name: name, source: source, role: in.role})
	if !a.settled {
		return
	}
	// Code that cannot be read may use the variable, so its lookups count, and for a foreign role its paths.
	v := a.evaluate(source, in)
	if a.foreign || strings.HasPrefix(name, "ansible_") {
		for _, s := range a.leaves(v).texts() {
			a.mention(in.playbookDir, s, byAnsible(name, placeOfNode(source)), inProse)
			a.mention(a.dir, s, byAnsible(name, placeOfNode(source)), inProse)
		}
	}
}

// defineValue notes a definition whose value is worked out where it stands.
func (a *ansible) defineValue(name string, source *node, v value, in context) {
	d := definition{name: name, source: source, role: in.role}
	a.note(d)
	a.fixed[d] = v
}

func (a *ansible) note(d definition) {
	if !a.defined[d] {
		a.defined[d] = true
		a.definitions[d.name] = append(a.definitions[d.name], d)
	}
}

// defineUnder notes files of variables that are loaded under a name.
func (a *ansible) defineUnder(names value, files []string, in context) {
	for _, name := range names.texts() {
		for _, file := range files {
			a.defineOne(name, a.document(file), in)
		}
	}
}

// defineInline reads the value of -e: YAML, or key=value pairs.
func (a *ansible) defineInline(written string) {
	if a.inline[written] == nil {
		a.inline[written] = ansiblefile.SplitArguments(&node{IsText: true, Text: written})
		if strings.HasPrefix(written, "{") {
			d := parseYAML("", written)
			a.inline[written] = d.root
			a.overridden = a.overridden || !d.parsed
		}
	}
	a.define(a.inline[written], a.outermost())
}

// outermost is the context of the playbook that the settings name.
func (a *ansible) outermost() context {
	dir := a.dir
	if len(a.playbookDirs) > 0 {
		dir = a.playbookDirs[0]
	}
	return context{playbookDir: dir, dir: dir}
}

func (a *ansible) readVariablesIn(name string, in context) {
	in.scope = nil
	if a.first("variables", name, in.playbookDir, in.role) {
		a.define(a.document(name), in)
	}
}

// addVariablesIn watches and reads the variables that Ansible silently does without if they are absent.
func (a *ansible) addVariablesIn(dir string, c reason) {
	for _, folder := range []string{"group_vars", "host_vars"} {
		for _, file := range a.named(dir, folder, c) {
			// A host's file is named after the host, dots and all.
			if holdsData(file) || path.Ext(file) == "" || path.Base(path.Dir(file)) == "host_vars" && path.Ext(file) != ".md" {
				a.readVariablesIn(file, a.outermost())
			}
		}
	}
}

func folders(dirs ...string) (v value) {
	for _, dir := range dirs {
		v = append(v, option{text: path.Join(top, dir)})
	}
	return v
}

func (a *ansible) allVariables(in context) value {
	return onDemand(func(name string) value {
		if !hasGap(name) {
			return a.variable(name, in)
		}
		var values []value
		start := name[:strings.IndexAny(name, gaps)]
		end := name[strings.LastIndexAny(name, gaps)+1:]
		if start+end == "" {
			return unknown
		}
		a.spend(len(a.definitions))
		for _, defined := range slices.Sorted(maps.Keys(a.definitions)) {
			if strings.HasPrefix(defined, start) && strings.HasSuffix(defined, end) {
				values = append(values, a.variable(defined, in))
			}
		}
		return a.union(values...)
	})
}

func (a *ansible) variable(name string, in context) value {
	if v, ok := in.scope.find(name); ok {
		return v
	}
	switch name {
	case "playbook_dir":
		return folders(in.playbookDir)
	case "role_path":
		return folders(cmp.Or(in.role, in.playbookDir))
	case "role_name":
		return text(path.Base(in.role))
	case "inventory_dir":
		return folders(a.inventoryDirs...)
	case "inventory_file":
		return a.concat(folders(a.inventoryDirs...), text("/"+someName))
	case "ansible_config_file":
		return folders(path.Join(a.dir, "ansible.cfg"))
	case "vars":
		return a.allVariables(in)
	case "hostvars":
		return onDemand(func(string) value { return a.allVariables(in) })
	case "omit", "none", "None":
		return nil
	case "true", "false", "True", "False", "inventory_hostname", "inventory_hostname_short", "groups", "group_names":
		return unknownName
	}
	key := use{name: name, playbookDir: in.playbookDir, role: in.role, dir: in.dir}
	// A fact is often set from its own earlier value.
	return once(a.values, key, unknownName, func() value { return a.definedValue(name, in) })
}

func (a *ansible) definedValue(name string, in context) value {
	in.scope = nil
	var values []value
	for _, d := range a.definitions[name] {
		if v, ok := a.fixed[d]; ok {
			a.stale = a.stale || a.holds(v, notYet)
			values = append(values, v)
		} else {
			values = append(values, a.evaluate(d.source, in))
		}
	}
	undefined := len(values) == 0
	switch {
	case undefined && strings.HasPrefix(name, "ansible_"): // a fact
		return unknownName
	case !a.settled:
		if undefined {
			return text(notYet)
		}
	case a.overridden, undefined && a.unread:
		values = append(values, unknown)
	case undefined, a.unread:
		values = append(values, unknownName)
	}
	return a.union(values...)
}
