package watch

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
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
	for _, task := range list.List() {
		a.task(task, in)
	}
}

func (a *ansible) task(task *node, in context) {
	a.define(task.Field("vars"), in)
	in.local = in.local || task.Field("local_action") != nil || task.Field("delegate_to") != nil || task.Field("connection") != nil
	in = a.loop(task, in)
	for _, f := range task.AllFields() {
		if strings.HasPrefix(f.Key, "with_") {
			continue
		}
		if f.Value == nil { // its arguments may be under args
			a.module(ansiblefile.ShortName(f.Key), &node{IsMap: true, Span: task.Span}, task, in)
			continue
		}
		name := ansiblefile.ShortName(f.Key)
		switch name {
		case "vars", "args", "loop", "loop_control", "tags", "notify":
		case "block", "rescue", "always":
			a.tasks(f.Value, in)
		case "register":
			a.defineValue(f.Value.Text, f.Value, a.result(task, in), in)
		case "when", "changed_when", "failed_when", "until":
			a.conditions(f.Value, in)
		case "name":
			a.evaluate(f.Value, in)
		case "action", "local_action":
			arguments := *f.Value
			module, rest, _ := strings.Cut(strings.TrimPrefix(f.Value.Text, "module="), " ")
			arguments.Text = rest
			if named := f.Value.Field("module"); named != nil {
				module = named.Text
			}
			a.module(ansiblefile.ShortName(module), &arguments, task, in)
		default:
			a.module(name, f.Value, task, in)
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
	for _, f := range task.Fields {
		paths := func() value { return a.flatten(a.get(a.evaluate(a.split(f.Value), in), "path", "paths")) }
		name := ansiblefile.ShortName(f.Key)
		switch {
		case f.Value == nil:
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
	list.EachText(func(n *node) {
		if strings.Contains(n.Text, "(") || strings.Contains(n.Text, "..") || strings.Contains(n.Text, " is ") {
			a.render(&node{Text: "{{ " + n.Text + " }}", Span: n.Span}, in)
		}
	})
}

// loop binds the item of a task's loop.
func (a *ansible) loop(task *node, in context) context {
	name := "item"
	if custom := task.Field("loop_control").Field("loop_var"); custom != nil {
		name = custom.Text
	}
	for _, f := range task.AllFields() {
		plugin, with := strings.CutPrefix(f.Key, "with_")
		if f.Value == nil || !with && f.Key != "loop" {
			continue
		}
		over := a.evaluate(f.Value, in)
		if with {
			over = a.lookup(plugin, over, nil, in, placeOfNode(f.Value))
		}
		item := a.union(a.items(over), over.withoutCollections())
		if slices.ContainsFunc(task.Fields, includesCode) {
			// Included code sees the item too.
			a.defineValue(name, f.Value, item, in)
		}
		in.scope = in.scope.with(name, item)
	}
	return in
}

func includesCode(f ansiblefile.Field) bool {
	return strings.HasPrefix(ansiblefile.ShortName(f.Key), "include")
}

// split is ansiblefile.SplitArguments, with the same nodes in every pass.
func (a *ansible) split(n *node) *node {
	if !n.IsText {
		return n
	}
	key := fmt.Sprint(placeOfNode(n), n.Text)
	if a.inline[key] == nil {
		a.inline[key] = ansiblefile.SplitArguments(n)
	}
	return a.inline[key]
}

func (a *ansible) module(name string, written, task *node, in context) {
	c := byAnsible(name, placeOfNode(written))
	if name == "set_fact" || name == "add_host" {
		a.define(a.split(written), in)
		return
	}
	if name == "assert" {
		a.conditions(written.Field("that"), in)
	}
	arguments := a.union(a.evaluate(a.split(written), in), a.evaluate(task.Field("args"), in))
	if written.IsText { // it may be a whole map in one variable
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
