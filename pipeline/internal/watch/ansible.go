package watch

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

// ansible follows the code of one playbook.
//
// A variable is any of its definitions, whatever their precedence. Those come to light only as the code is followed,
// so it is read in passes, until one finds nothing new.
type ansible struct {
	*resolver
	spec Spec
	dir  string // where Ansible runs

	definitions map[string][]definition
	defined     map[definition]bool
	fixed       map[definition]value // of those that depend on a loop
	// settled says that no more definitions are expected, so that a variable without one is indeed undefined.
	settled    bool
	unread     bool // some variables come from where they cannot be read, such as a vault
	overridden bool // and they may win over any definition
	foreign    bool // a role is not in the repository, and may read what any variable names

	playbookDirs, inventoryDirs           []string
	rolesPath, collectionsPath, installed []string
	pieces                                map[string][]piece
	inline                                map[string]*node

	// These start afresh with each pass.
	stale     bool // a fixed value was used that dates from before the definitions were settled
	visited   map[string]bool
	rendering map[string]bool
	values    map[use]value
}

// context is where a piece of code runs.
type context struct {
	playbookDir string
	role        string // its folder, or ""
	dir         string // of the file
	local       bool   // its tasks run on this machine
	scope       *scope
}

// key tells apart the plays in which the same file reads different paths.
func (in context) key() string { return in.playbookDir + "\x00" + strconv.FormatBool(in.local) }

func byAnsible(what string, at place) reason {
	return reason{tools: ansibleTool, what: what, place: at}
}

func (r *resolver) addAnsible(spec Spec) {
	dir, _ := r.locate(spec.AnsibleDir, 0)
	a := &ansible{
		resolver: r, spec: spec, dir: dir, definitions: map[string][]definition{}, defined: map[definition]bool{},
		pieces: map[string][]piece{}, inline: map[string]*node{}, fixed: map[definition]value{},
	}
	for _, playbook := range spec.Playbooks {
		if dir := path.Dir(playbook); !slices.Contains(a.playbookDirs, dir) {
			a.playbookDirs = append(a.playbookDirs, dir)
		}
	}
	a.passUntilQuiet()
	a.settled = true
	a.passUntilQuiet()
	for i := 0; a.stale && i < maxExtraPasses; i++ {
		a.passUntilQuiet()
	}
	for _, playbook := range spec.Playbooks {
		if _, ok := r.file(playbook); !ok && !r.inSubmodule(playbook) {
			r.set.Missing = append(r.set.Missing, playbook)
		}
	}
}

// maxExtraPasses ends the passes for a fact that is built from itself.
const maxExtraPasses = 4

func (a *ansible) passUntilQuiet() {
	for before := -1; before != a.progress() && a.spend(1); {
		before = a.progress()
		a.pass()
	}
}

// progress grows with whatever one pass learns that the next can use.
func (a *ansible) progress() int {
	sum := len(a.defined) + len(a.playbookDirs) + len(a.inventoryDirs) + len(a.rolesPath) + len(a.collectionsPath) + len(a.installed)
	for _, flag := range []bool{a.unread, a.overridden, a.foreign} {
		if flag {
			sum++
		}
	}
	return sum
}

func (a *ansible) pass() {
	a.stale = false
	a.visited = map[string]bool{}
	a.rendering = map[string]bool{}
	a.values = map[use]value{}
	a.addSettings(a.spec)
	for _, playbook := range a.spec.Playbooks {
		a.addPlaybook(playbook, byAnsible("ansible.playbook", place{}))
	}
}

// first reports whether this pass comes to something for the first time.
func (a *ansible) first(key ...string) bool {
	joined := strings.Join(key, "\x00")
	if a.visited[joined] {
		return false
	}
	a.visited[joined] = true
	return a.spend(1)
}

// document returns the content of a YAML file. If it does not parse, it may read anything.
func (a *ansible) document(name string) *node {
	e, ok := a.file(name)
	if !ok {
		return nil
	}
	d := parsed(a.resolver, &yamlFile, e)
	if !d.parsed {
		a.add(".", byAnsible("unreadable code", place{file: name}).around())
		return nil
	}
	a.unread = a.unread || d.root != nil && d.root.Encrypted
	return d.root
}

// besidePlaybook is what Ansible loads from a playbook's folder without being told.
var besidePlaybook = []string{
	"collections", "library", "module_utils", "action_plugins", "become_plugins", "cache_plugins", "callback_plugins",
	"connection_plugins", "filter_plugins", "inventory_plugins", "lookup_plugins", "strategy_plugins", "test_plugins", "vars_plugins",
}

func (a *ansible) addPlaybook(name string, c reason) {
	if _, inside := a.add(name, c); !inside || !a.first("playbook", name) || !a.descend() {
		return
	}
	defer a.ascend()
	dir := path.Dir(name)
	a.playbookDirs = appendNew(a.playbookDirs, dir)
	beside := reason{tools: ansibleTool, what: "beside " + name, guess: c.guess}
	a.addVariablesIn(dir, beside)
	a.add(path.Join(dir, "roles"), beside)
	for _, folder := range besidePlaybook {
		a.add(path.Join(dir, folder), beside.guessed())
	}
	in := context{playbookDir: dir, dir: dir}
	for _, play := range a.document(name).List() {
		a.play(play, in)
	}
}

func (a *ansible) play(play *node, in context) {
	hosts := play.Field("hosts")
	in.local = play.Field("connection") != nil || hosts != nil && (hosts.Text == "localhost" || hosts.Text == "127.0.0.1")
	a.define(play.Field("vars"), in)
	for _, f := range play.AllFields() {
		if f.Value == nil {
			continue
		}
		c := byAnsible(ansiblefile.ShortName(f.Key), placeOfNode(f.Value))
		switch c.what {
		case "import_playbook", "include":
			for _, name := range a.evaluate(f.Value, in).texts() {
				for _, file := range a.named(in.dir, name, c) {
					if !hasGap(name) || ansiblefile.IsYAML(file) {
						a.addPlaybook(file, c)
					}
				}
			}
		case "vars_files":
			a.read(asVariables, a.flatten(a.evaluate(f.Value, in)), in, c)
		case "vars_prompt":
			for _, prompt := range f.Value.List() {
				if name := prompt.Field("name"); name != nil {
					a.defineOne(name.Text, prompt.Field("default"), in)
				}
			}
		case "roles":
			a.roles(f.Value, in)
		case "tasks", "pre_tasks", "post_tasks", "handlers":
			a.tasks(f.Value, in)
		case "vars":
		default:
			a.mentionAll(a.evaluate(f.Value, in), in, c, inValue)
		}
	}
}

// roles follows a list of roles, in a play or in another role's dependencies.
func (a *ansible) roles(list *node, in context) {
	for _, item := range list.List() {
		name := cmp.Or(item.Field("role"), item.Field("name"), item)
		if name == nil {
			continue
		}
		a.define(item, in)
		a.define(item.Field("vars"), in)
		a.findRoles(a.evaluate(name, in), in, placeOfNode(name))
	}
}

// findRoles watches every place in which a role is looked for, and follows the roles that are there.
func (a *ansible) findRoles(names value, in context, at place) {
	bases := slices.Concat([]string{path.Join(in.playbookDir, "roles")}, a.rolesPath, []string{in.playbookDir, a.dir})
	if in.role != "" {
		bases = append(bases, path.Dir(in.role))
	}
	c := byAnsible("a role", at)
	for _, name := range names.texts() {
		if !a.first("role name", name, in.role, in.key()) {
			continue
		}
		var files []string
		for _, base := range bases {
			if !path.IsAbs(base) {
				files = append(files, a.named(base, name, c)...)
			}
		}
		if parts := strings.Split(name, "."); len(parts) == 3 {
			for _, base := range append(slices.Clip(a.collectionsPath), path.Join(in.playbookDir, "collections")) {
				base = strings.TrimSuffix(base, "/ansible_collections")
				files = append(files, a.filesUnder(path.Join(base, "ansible_collections", parts[0], parts[1], "roles", parts[2]))...)
			}
		}
		if len(files) == 0 {
			a.foreign = true
			for _, dir := range a.installed {
				files = append(files, a.filesUnder(dir)...)
			}
		}
		for _, file := range files {
			if dir := path.Dir(file); slices.Contains([]string{"tasks", "meta", "defaults", "vars"}, path.Base(dir)) {
				a.role(path.Dir(dir), in)
			}
		}
	}
}

// role follows all of a role's files, as tasks_from and the like can start at any of them.
func (a *ansible) role(dir string, in context) {
	if !a.first("role", dir, in.key()) || !a.descend() {
		return
	}
	defer a.ascend()
	in = context{playbookDir: in.playbookDir, role: dir, dir: dir, local: in.local}
	for _, part := range []string{"defaults", "vars", "meta", "tasks", "handlers"} {
		for _, file := range a.filesUnder(path.Join(dir, part)) {
			switch {
			case !holdsData(file):
			case part == "meta":
				a.roles(a.document(file).Field("dependencies"), in)
			case part == "defaults" || part == "vars":
				a.readVariablesIn(file, in)
			default:
				a.readTasks(file, in)
			}
		}
	}
}

// holdsData reports whether Ansible would load a file that it finds in a folder.
func holdsData(name string) bool {
	return !strings.HasPrefix(path.Base(name), ".") && (ansiblefile.IsYAML(name) || path.Ext(name) == ".json" || path.Base(name) == "main")
}
