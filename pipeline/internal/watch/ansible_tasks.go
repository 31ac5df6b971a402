package watch

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// readers are the modules that read from the workspace. "" is the argument that has no name.
var readers = map[string]struct {
	as        reading
	arguments []string
}{
	"copy": {asFile, []string{"src"}}, "win_copy": {asFile, []string{"src"}},
	"unarchive": {asFile, []string{"src"}}, "synchronize": {asFile, []string{"src"}},
	"patch": {asFile, []string{"src"}}, "uri": {asFile, []string{"src"}},
	"template": {asTemplate, []string{"src"}}, "win_template": {asTemplate, []string{"src"}},
	"k8s":           {asTemplate, []string{"template"}},
	"include_vars":  {asVariables, []string{"", "file", "dir"}},
	"include_tasks": {asTasks, []string{"", "file"}}, "import_tasks": {asTasks, []string{"", "file"}},
	"include": {asTasks, []string{"", "file"}},
}

func (a *ansible) readTasks(name string, in context) {
	in.dir = path.Dir(name)
	in.scope = nil
	if a.first("tasks", name, in.role, in.key()) {
		a.tasks(a.document(name), in)
	}
}

func (a *ansible) tasks(list *node, in context) {
	if !a.descend() {
		return
	}
	defer a.ascend()
	for _, task := range list.list() {
		a.task(task, in)
	}
}

func (a *ansible) task(task *node, in context) {
	a.define(task.field("vars"), in)
	in.local = in.local || task.field("local_action") != nil || task.field("delegate_to") != nil || task.field("connection") != nil
	in = a.loop(task, in)
	for _, f := range task.allFields() {
		if strings.HasPrefix(f.key, "with_") {
			continue
		}
		if f.value == nil { // its arguments may be under args
			a.module(shortName(f.key), &node{isMap: true, place: task.place}, task, in)
			continue
		}
		name := shortName(f.key)
		switch name {
		case "vars", "args", "loop", "loop_control", "tags", "notify":
		case "block", "rescue", "always":
			a.tasks(f.value, in)
		case "register":
			a.defineValue(f.value.text, f.value, a.result(task, in), in)
		case "when", "changed_when", "failed_when", "until":
			a.conditions(f.value, in)
		case "name":
			a.evaluate(f.value, in)
		case "action", "local_action":
			arguments := *f.value
			module, rest, _ := strings.Cut(strings.TrimPrefix(f.value.text, "module="), " ")
			arguments.text = rest
			if named := f.value.field("module"); named != nil {
				module = named.text
			}
			a.module(shortName(module), &arguments, task, in)
		default:
			a.module(name, f.value, task, in)
		}
	}
}

// result is what a task registers. What a host says is taken for a name, and never for a path of the repository.
func (a *ansible) result(task *node, in context) value {
	other := unknownName
	if in.local {
		other = unknown
	}
	entries := []entry{{key: otherKeys, value: other}}
	if in.scope != nil {
		entries = append(entries, entry{key: in.scope.name, value: in.scope.value})
	}
	for _, f := range task.fields {
		paths := func() value { return a.flatten(a.get(a.evaluate(a.split(f.value), in), "path", "paths")) }
		name := shortName(f.key)
		switch {
		case f.value == nil:
		case name == "find":
			entries = append(entries, entry{key: "files", value: anyOf(a.concat(paths(), text("/"+someName)).under("path"))})
		case name == "stat":
			entries = append(entries, entry{key: "stat", value: paths().under("path")})
		case name == "tempfile":
			entries = append(entries, entry{key: "path", value: text("/" + someName)})
		}
	}
	return mapOf(append(entries, entry{key: "results", value: anyOf(mapOf(entries...))})...)
}

// conditions are Jinja without the braces.
func (a *ansible) conditions(list *node, in context) {
	list.eachText(func(n *node) {
		if strings.Contains(n.text, "(") || strings.Contains(n.text, "..") || strings.Contains(n.text, " is ") {
			a.render(&node{text: "{{ " + n.text + " }}", place: n.place}, in)
		}
	})
}

// loop binds the item of a task's loop.
func (a *ansible) loop(task *node, in context) context {
	name := "item"
	if custom := task.field("loop_control").field("loop_var"); custom != nil {
		name = custom.text
	}
	for _, f := range task.allFields() {
		plugin, with := strings.CutPrefix(f.key, "with_")
		if f.value == nil || !with && f.key != "loop" {
			continue
		}
		over := a.evaluate(f.value, in)
		if with {
			over = a.lookup(plugin, over, nil, in, f.value.place)
		}
		item := a.union(a.items(over), over.withoutCollections())
		if slices.ContainsFunc(task.fields, includesCode) {
			// Included code sees the item too.
			a.defineValue(name, f.value, item, in)
		}
		in.scope = in.scope.with(name, item)
	}
	return in
}

func includesCode(f field) bool { return strings.HasPrefix(shortName(f.key), "include") }

var keyAndValue = regexp.MustCompile(`(?s)(?:^|\s)(\w+)=((?:\{\{.*?\}\}|\{%.*?%\}|"[^"]*"|'[^']*'|\S)*)`)

// splitArguments reads "free form key=value" as a map, with the free form under "".
func splitArguments(n *node) *node {
	if !n.isText {
		return n
	}
	// An "=" inside a tag starts no argument.
	masked := jinjaTag.ReplaceAllStringFunc(n.text, func(tag string) string { return strings.Repeat("_", len(tag)) })
	split := &node{isMap: true, place: n.place}
	add := func(key, text string) {
		split.fields = append(split.fields, field{key: key, value: &node{isText: true, text: text, place: n.place}})
	}
	var free string
	var done int
	for _, at := range keyAndValue.FindAllStringSubmatchIndex(masked, -1) {
		add(n.text[at[2]:at[3]], unquote(n.text[at[4]:at[5]]))
		free += n.text[done:at[0]]
		done = at[1]
	}
	free = strings.TrimSpace(free + n.text[done:])
	if free != "" {
		add("", free)
	}
	return split
}

// split is splitArguments, with the same nodes in every pass.
func (a *ansible) split(n *node) *node {
	if !n.isText {
		return n
	}
	key := fmt.Sprint(n.place, n.text)
	if a.inline[key] == nil {
		a.inline[key] = splitArguments(n)
	}
	return a.inline[key]
}

func (a *ansible) module(name string, written, task *node, in context) {
	c := byAnsible(name, written.place)
	if name == "set_fact" || name == "add_host" {
		a.define(a.split(written), in)
		return
	}
	if name == "assert" {
		a.conditions(written.field("that"), in)
	}
	arguments := a.union(a.evaluate(a.split(written), in), a.evaluate(task.field("args"), in))
	if written.isText { // it may be a whole map in one variable
		arguments = a.union(arguments, a.get(arguments, "").collections())
	}
	argument := func(names ...string) value { return a.get(arguments, names...) }
	remote := a.get(arguments, "remote_src").texts()
	fromHost := len(remote) == 1 && isTrue(remote[0]) || slices.Equal(argument("mode").texts(), []string{"pull"})
	reader, reads := readers[name]
	switch {
	case name == "include_role" || name == "import_role":
		a.findRoles(argument("name", "role"), in, c.place)
	case name == "script":
		for _, command := range argument("", "cmd").texts() {
			for _, file := range a.read(asFile, text(words.FindString(command)), in, c) {
				if in.local {
					a.readScript(in.playbookDir, file, ansibleTool)
				}
			}
		}
		a.mentionAll(arguments, in, c, inProse)
	case slices.Contains([]string{"command", "shell", "raw", "make", "expect"}, name):
		a.command(argument("", "cmd", "argv", "command"), argument("chdir"), in, c)
		a.mentionAll(arguments, in, c, inProse)
	case reads && !fromHost:
		files := a.read(reader.as, a.flatten(argument(reader.arguments...)), in, c)
		if reader.as == asVariables {
			a.defineUnder(argument("name"), files, in)
		}
		a.mentionAll(arguments, in, c, inProse)
	case name == "assemble" && len(remote) > 0:
		a.read(asFile, argument("src"), in, c)
	case name == "debug" || name == "fail" || name == "assert":
	default:
		a.mentionAll(arguments, in, c, inValue)
	}
}

func isTrue(s string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(s))
}

// command follows a command line. Unless it is sent to this machine, only a path that is clearly ours counts.
func (a *ansible) command(lines, dirs value, in context, c reason) {
	bases := []string{in.playbookDir}
	for _, dir := range dirs.texts() {
		if folder, _ := folderOf(in.playbookDir, dir); folder != "" && (in.local || escapes(dir)) && !strings.HasPrefix(dir, someText) {
			a.mentionPath(in.playbookDir, dir, c, true)
			bases = appendNew(bases, path.Clean(folder))
		}
	}
	for _, line := range a.leaves(lines).texts() {
		for _, base := range bases {
			if in.local || len(bases) > 1 || strings.Contains(line, top) {
				a.mention(base, line, c, inCommand)
			}
		}
	}
}

// mentionAll watches whatever in a value looks like a path that leaves the playbook's folder.
func (a *ansible) mentionAll(v value, in context, c reason, as textKind) {
	for _, s := range a.leaves(v).texts() {
		if as == inValue && strings.Contains(s, anyPath) {
			continue // too little to go on, in a task that most likely runs elsewhere
		}
		a.mention(in.playbookDir, s, c, as)
		if in.local {
			a.addIfOutside(in.playbookDir, s, c)
		}
		if in.role != "" {
			a.mention(path.Join(in.role, string(asFile)), s, c, inProse)
		}
	}
}
