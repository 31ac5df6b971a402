package previewcode

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
	"github.com/plangate/plangate/policy"
)

var (
	keyword = regexp.MustCompile(`^(name|args|vars|when|loop|loop_(control|with)|with_.*|register|notify|listen|tags|become.*|check_mode|diff|` +
		`(changed|failed)_when|until|retries|delay|delegate_(to|facts)|run_once|connection|port|remote_user|environment|no_log|` +
		`ignore_(errors|unreachable)|any_errors_fatal|async|poll|throttle|timeout|collections|module_defaults|debugger)$`)
	surrounding = regexp.MustCompile(`^(hosts|when|loop|with_.*|become|become_user|remote_user|connection|delegate_to|environment|module_defaults)$`)
	condition   = regexp.MustCompile(`^((changed_|failed_|break_)?when|until|that|var)$`)
	onlyReads   = regexp.MustCompile(`^((win_)?(stat|find|ping|wait_for)|slurp|setup|getent|debug|assert|fail|set_fact|set_stats|include_vars|` +
		`add_host|group_by|meta|pause|wait_for_connection|async_status|validate_argument_spec|\w+_(info|facts))$`)
	takesCommand = regexp.MustCompile(`^(win_)?(command|shell|raw|script|expect|make)$`)
	// programArgument names a program that a module starts even in check mode.
	programArgument = regexp.MustCompile(`^(executable|virtualenv_command|(_local_)?rsync_path|ssh_opts|binary_path|fact_path)$`)
)

func isOneOf(n *node, texts ...string) bool {
	return slices.Contains(texts, strings.ToLower(n.String()))
}
func isFalse(n *node) bool { return isOneOf(n, "false", "no", "off", "0") }

func staysInCheckMode(n *node) bool {
	return isOneOf(n, "true", "yes", "on", "1", "y", "t", "{{ ansible_check_mode }}")
}

func (a *ansible) readTasks(name string, in context) {
	if in, ok := in.enter(name); ok {
		a.tasks(a.document(name, true), in)
	}
}

func (a *ansible) tasks(list *node, in context) {
	for _, task := range list.List() {
		if task != nil && task.IsMap && a.step() {
			a.task(task, in)
		}
	}
}

// within searches the keywords of a play, a role's entry, a block or an include, and returns the context of its tasks.
func (a *ansible) within(kind string, owner *node, in context) context {
	in = a.keywords(owner, in)
	for _, f := range owner.AllFields() {
		if surrounding.MatchString(f.Key) || a.selects(f) {
			in.around = append(slices.Clip(in.around), f)
		}
	}
	if f, ok := owner.Find("check_mode"); ok && in.forReal {
		name := cmp.Or(owner.Field("role"), owner.Field("name")).String()
		a.note("check_mode on "+kind, f.Span, "check_mode", kind, name, a.fileName(f.Span), a.meanings.of(f.Value))
	}
	return in
}

var tagsOption = regexp.MustCompile(`^(-\w*t|--(skip-)?t)`)

// selects reports whether a field is tags that decide if a task runs.
func (a *ansible) selects(f field) bool {
	selects := slices.ContainsFunc(a.spec.AnsibleArgs, tagsOption.MatchString)
	if f.Key == "tags" {
		f.Value.EachText(func(n *node) { selects = selects || strings.Contains(n.Text, "never") })
	}
	return f.Key == "tags" && selects
}

// keywords searches all that an owner says itself, and returns the context that it says it in.
func (a *ansible) keywords(owner *node, in context) context {
	if f, ok := owner.Find("check_mode"); ok {
		in.forReal = !staysInCheckMode(f.Value)
	}
	for _, f := range owner.AllFields() {
		if f.Key == "loop" || strings.HasPrefix(f.Key, "with_") {
			f.Key = cmp.Or(owner.Field("loop_control").Field("loop_var").String(), "item")
			in.loops = append(slices.Clip(in.loops), f)
		}
	}
	for _, f := range owner.AllFields() {
		switch f.Key {
		case "block", "rescue", "always", "tasks", "pre_tasks", "post_tasks", "handlers", "roles":
		case "loop_with":
			a.scanField("", field{Key: "with_" + f.Value.String(), Value: owner.Field("loop"), Span: f.Span}, in)
		case "vars":
			a.define(f.Value, in)
		case "environment":
			a.addEnvironment(f, owner, in)
			fallthrough
		default:
			a.scanField(owner.Field("name").String(), f, in)
		}
	}
	return in
}

// call is a task's module with its arguments.
type call struct {
	module    string
	arguments *node
}

func (c call) argument(names ...string) string {
	for _, name := range names {
		if text := c.arguments.Field(name).String(); text != "" {
			return text
		}
	}
	return ""
}

func (a *ansible) callOf(task *node) (c call) {
	c.arguments = &node{IsMap: true}
	for _, f := range task.AllFields() {
		written := f.Value
		switch {
		case keyword.MatchString(f.Key):
			continue
		case ansiblefile.ShortName(f.Key) == "action" || f.Key == "local_action":
			line := cmp.Or(written.Field("module"), written).String()
			module, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "module="), " ")
			c.module = ansiblefile.ShortName(module)
			c.arguments.Fields = slices.Concat(written.AllFields(), written.Field("args").AllFields(), a.split(written, rest).AllFields())
		default:
			c.module = ansiblefile.ShortName(f.Key)
			c.arguments.Fields = slices.Concat(written.AllFields(), a.split(written, written.String()).AllFields())
		}
	}
	c.arguments.Fields = append(c.arguments.Fields, task.Field("args").AllFields()...)
	return c
}

func (a *ansible) split(written *node, text string) *node {
	if text != "" && a.arguments[written] == nil {
		a.arguments[written] = ansiblefile.SplitArguments(&node{IsText: true, Text: text, Span: written.Span})
	}
	return a.arguments[written]
}

func (a *ansible) task(task *node, in context) {
	if parts := []*node{task.Field("block"), task.Field("rescue"), task.Field("always")}; cmp.Or(parts...) != nil {
		in = a.within("a block", task, in)
		for _, part := range parts {
			a.tasks(part, in)
		}
		return
	}
	c := a.callOf(task)
	if slices.Contains([]string{"include", "include_tasks", "import_tasks", "include_role", "import_role"}, c.module) {
		a.include(task, c, in)
		return
	}
	in = a.keywords(task, in)
	a.searchCall(task, c, in)
	if in.forReal {
		a.addTask(task, c, in)
	}
}

func (a *ansible) include(task *node, c call, outer context) {
	in := a.within("an include", task, outer)
	if strings.HasPrefix(c.module, "include") { // its own check_mode is not handed down
		in.forReal = in.forReal || outer.forReal
	}
	in = a.within("an include's apply", c.arguments.Field("apply"), in)
	if strings.HasSuffix(c.module, "_role") {
		a.findRoles(c.argument("name", "role"), c.arguments, in)
		return
	}
	for _, file := range a.find("tasks", c.argument("", "file", "_raw_params"), in) {
		a.readTasks(file, in)
	}
}

// searchCall finds what a module does in check mode too.
func (a *ansible) searchCall(task *node, c call, in context) {
	var templates string
	switch c.module {
	case "set_fact", "add_host":
		a.define(c.arguments, in)
	case "include_vars":
		for _, file := range a.variablesFrom(c.argument("", "file", "dir", "_raw_params"), in) {
			if root := a.document(file, false); root != nil && root.IsMap && c.argument("name") != "" {
				a.remember(field{Key: c.argument("name"), Value: root, Span: root.Span})
			}
		}
	case "template", "win_template":
		templates = cmp.Or(c.argument("src"), gap)
	case "k8s":
		templates = cmp.Or(c.argument("template"), c.arguments.Field("template").Field("path").String())
	}
	for _, file := range a.find("templates", templates, in) {
		a.scanTemplate(file, in)
	}
	if register, ok := task.Find("register"); ok && (in.forReal || c.module == "slurp") {
		a.remember(field{Key: register.Value.String(), Value: task, Span: task.Span})
	}
	for _, f := range c.arguments.Fields {
		if programArgument.MatchString(f.Key) && !takesCommand.MatchString(c.module) {
			a.addProgram(f.Key+" of "+c.module, f, in)
		}
	}
}

// addTask notes a task that runs for real, with all that decides what it does.
func (a *ansible) addTask(task *node, c call, in context) {
	name := fmt.Sprintf("the task %q", cmp.Or(task.Field("name").String(), c.module))
	isGet := strings.HasSuffix(c.module, "uri") && c.argument("", "dest") == "" &&
		slices.Contains([]string{"", "GET", "HEAD"}, strings.ToUpper(c.argument("method")))
	writes := !onlyReads.MatchString(c.module) && !isGet && !isFalse(task.Field("changed_when"))
	role, _ := a.shown(in.role + "/")
	parts := []string{"task", role}
	deciding := slices.DeleteFunc(slices.Clone(task.Fields), func(f field) bool {
		return f.Key == "tags" && !a.selects(f) || f.Key == "notify"
	})
	parts = append(parts, a.meanings.of(&node{IsMap: true, Fields: deciding}))
	if writes {
		deciding = append(deciding, in.around...)
		for _, f := range in.around {
			parts = append(parts, f.Key, a.meanings.of(f.Value))
		}
	}
	same := digest(parts...)
	if !slices.Contains(a.copies[same], task) {
		a.copies[same] = append(a.copies[same], task)
	}
	item := policy.PreviewCode{What: name + ", which runs for real in check mode", Writes: writes}
	a.add(item, task.Span, same, fmt.Sprint(slices.Index(a.copies[same], task)))

	for _, f := range deciding {
		if !keyword.MatchString(f.Key) || f.Key == "args" || surrounding.MatchString(f.Key) && (writes || f.Key != "when") {
			a.addVariablesIn(name, f, in)
		}
	}
	a.addFilesOf(name, c, in)
}

func (a *ansible) addFilesOf(user string, c call, in context) {
	switch {
	case takesCommand.MatchString(c.module):
		words := []string{c.argument("", "cmd", "command", "_raw_params")}
		c.arguments.Field("argv").EachText(func(n *node) { words = append(words, n.Text) })
		if c.module == "script" {
			for _, line := range a.expand(words[0], in, 0) {
				for _, file := range a.find("files", word.FindString(line), in) {
					a.addScript(user, file, in.playbookDir)
				}
			}
		}
		dirs := []string{in.playbookDir}
		for _, dir := range a.expand(c.argument("chdir"), in, 0) {
			dirs = a.withFolder(dirs, dir)
		}
		for _, line := range a.expand(strings.Join(words, " "), in, 0) {
			a.addScripts(user, line, dirs...)
		}
	case strings.HasSuffix(c.module, "template"):
		for _, file := range a.find("templates", c.argument("src"), in) {
			a.addTemplate(user, file, in)
		}
	case c.arguments.Field("remote_src") == nil || isFalse(c.arguments.Field("remote_src")):
		for _, file := range a.find("files", c.argument("src"), in) {
			a.addFile("a file that "+user+" uses", file)
		}
	}
}
