package watch

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// reading is what Ansible does with a file. It is also the folder in which it looks first.
type reading string

const (
	asFile      reading = "files"
	asTemplate  reading = "templates"
	asVariables reading = "vars"
	asTasks     reading = "tasks"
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

// searchPath returns the folders from which a relative path may start.
func (in context) searchPath(as reading) (bases []string) {
	if in.role != "" {
		bases = []string{path.Join(in.role, string(asTasks))}
	}
	for _, dir := range []string{in.role, in.dir, in.playbookDir} {
		if dir != "" {
			bases = appendNew(appendNew(bases, path.Join(dir, string(as))), dir)
		}
	}
	return bases
}

// read watches every place in which Ansible looks for the names, and follows the files that are there.
func (a *ansible) read(as reading, names value, in context, c claim) (files []string) {
	for _, name := range names.texts() {
		if strings.Contains(name, "://") {
			continue
		}
		for _, base := range in.searchPath(as) {
			if hasGap(name) && as == asFile {
				a.addPath(base, name, c)
				continue
			}
			folder, _ := folderOf(base, name)
			if hasGap(name) && a.set.roots["."]&ansibleTool != 0 && folder == "." && base != "." {
				break // nothing more can come to be watched
			}
			for _, file := range a.named(base, name, c) {
				// A gap may stand for any file, and most files are no YAML.
				if as == asTemplate || !hasGap(name) && file == path.Clean(folder) || holdsData(file) {
					files = appendNew(files, file)
				}
			}
		}
	}
	a.spend(len(files) * len(files) / bytesPerWork)
	for _, file := range files {
		switch as {
		case asTemplate:
			a.readTemplate(file, in)
		case asVariables:
			a.readVariablesIn(file, in)
		case asTasks:
			a.readTasks(file, in)
		case asFile:
		}
	}
	return files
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
		switch name := shortName(f.key); name {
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
	known := map[string]value{}
	if in.scope != nil {
		known[in.scope.name] = in.scope.value
	}
	for _, f := range task.fields {
		paths := func() value { return a.flatten(a.get(a.evaluate(a.split(f.value), in), "path", "paths")) }
		switch name := shortName(f.key); {
		case f.value == nil:
		case name == "find":
			known["files"] = anyOf(a.concat(paths(), text("/"+someName)).under("path"))
		case name == "stat":
			known["stat"] = paths().under("path")
		case name == "tempfile":
			known["path"] = text("/" + someName)
		}
	}
	entries := []entry{{key: otherKeys, value: other}}
	for _, key := range slices.Sorted(maps.Keys(known)) {
		entries = append(entries, entry{key: key, value: known[key]})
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
		item := a.union(a.items(over), a.mapTexts(over, func(s string) string { return s }))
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
	free, done := "", 0
	for _, at := range keyAndValue.FindAllStringSubmatchIndex(masked, -1) {
		add(n.text[at[2]:at[3]], unquote(n.text[at[4]:at[5]]))
		free += n.text[done:at[0]]
		done = at[1]
	}
	if free = strings.TrimSpace(free + n.text[done:]); free != "" {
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
		arguments = a.union(arguments, slices.DeleteFunc(slices.Clone(a.get(arguments, "")), func(o option) bool { return o.collection == nil }))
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
func (a *ansible) command(lines, dirs value, in context, c claim) {
	bases := []string{in.playbookDir}
	for _, dir := range dirs.texts() {
		if folder, _ := folderOf(in.playbookDir, dir); folder != "" && (in.local || leaves(dir)) && !strings.HasPrefix(dir, someText) {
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
func (a *ansible) mentionAll(v value, in context, c claim, as setting) {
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

// lookup watches what a lookup plugin reads, and returns its results: as a list, and as the only one.
func (a *ansible) lookup(plugin string, terms, options value, in context, at place) value {
	plugin = shortName(plugin)
	c := byAnsible("the "+plugin+" lookup", at)
	flat := a.flatten(terms)
	result := unknown
	switch plugin {
	case "items", "list", "flattened", "random_choice":
		return anyOf(a.union(a.items(terms), a.flatten(terms)))
	case "dict":
		return a.pairs(flat)
	case "nested", "together", "cartesian", "indexed_items", "subelements":
		return anyOf(anyOf(a.union(flat, a.flatten(a.items(flat)))))
	case "sequence", "inventory_hostnames":
		result = unknownName
	case "env":
		result = a.environment(flat)
	case "vars":
		result = a.get(a.allVariables(in), flat.keys()...)
	case "file", "unvault":
		a.read(asFile, flat, in, c)
		result = a.contents(flat, in)
	case "template":
		a.read(asTemplate, flat, in, c)
	case "fileglob", "filetree":
		result = a.found(a.mapTexts(flat, func(glob string) string { return variable.ReplaceAllString(glob, someName) }), in, c)
		if plugin == "filetree" {
			result = a.union(a.concat(result, text("/"+someName)).under("src"), unknownName)
		}
	case "first_found":
		result = a.found(a.candidates(a.union(flat, options)), in, c)
	case "ini", "csvfile", "password":
		files := a.get(options, "file")
		for _, term := range flat.texts() {
			arguments := a.evaluate(splitArguments(&node{isText: true, text: term}), in)
			files = a.union(files, a.get(arguments, "file"))
			if plugin == "password" {
				files = a.union(files, a.get(arguments, ""))
			}
		}
		a.read(asFile, files, in, c)
	case "pipe", "lines":
		for _, line := range flat.texts() {
			a.mention(in.playbookDir, line, c, inCommand)
		}
	default:
		a.mentionAll(a.union(flat, options), in, c, inValue)
	}
	return a.union(result, anyOf(result))
}

// contents is what the file lookup may return.
func (a *ansible) contents(names value, in context) value {
	var contents []value
	for _, name := range names.texts() {
		before := len(contents)
		for _, base := range in.searchPath(asFile) {
			if file, exact := folderOf(base, name); exact {
				if content, ok := a.text(path.Clean(file)); ok && !strings.HasPrefix(content, "$ANSIBLE_VAULT") {
					contents = append(contents, text(strings.TrimSpace(content)))
				}
			}
		}
		if len(contents) == before {
			contents = append(contents, unknown)
		}
	}
	return a.union(contents...)
}

// found watches the names that a lookup searches for, and returns them. Whatever reads them searches the same folders.
func (a *ansible) found(names value, in context, c claim) value {
	a.read(asFile, names, in, c)
	results := []value{names}
	for _, base := range in.searchPath(asFile) {
		if path.Base(base) == string(asFile) {
			results = append(results, a.mapTexts(names, func(name string) string { return absolute(base, name) }))
		}
	}
	return a.union(results...)
}

// candidates is each of first_found's files in each of its paths.
func (a *ansible) candidates(terms value) value {
	names := a.mapTexts(terms, func(s string) string { return s })
	searches := slices.DeleteFunc(slices.Clone(terms), func(o option) bool { return o.collection == nil })
	names = a.union(names, a.flatten(a.get(searches, "files")))
	if dirs := a.flatten(a.get(searches, "paths")); len(dirs) > 0 && len(names) > 0 {
		return a.union(names, a.concat(dirs, text("/"), names))
	}
	return names
}
