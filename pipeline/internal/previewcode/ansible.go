package previewcode

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

type (
	node  = ansiblefile.Node
	field = ansiblefile.Field
)

// ansible follows the code of one playbook. A variable is any of its definitions, whatever their precedence.
// Those come to light only as the code is followed, so it is read in passes, until one finds no more.
type ansible struct {
	*finder
	dir string // where Ansible runs

	rolesPath, collectionsPath, inventoryDirs []string

	documents   map[string]*node
	arguments   map[*node]*node // the same nodes in every pass
	meanings    meanings
	definitions map[string][]field
	defined     map[field]bool
	copies      map[string][]*node // the tasks that say the same in the same surroundings
}

// context is where a piece of code runs.
type context struct {
	playbookDir, role, dir string
	forReal                bool     // check mode is off
	around                 []field  // the keywords above it that decide whether, where and as whom it runs
	loops                  []field  // by the name of their item
	files                  []string // that lead to it
}

func (f *finder) ansible(withGalaxy bool) {
	if f.spec.AnsibleDir == "" {
		return
	}
	a := &ansible{
		finder: f, dir: f.spec.AnsibleDir, documents: map[string]*node{}, arguments: map[*node]*node{}, meanings: meanings{},
		definitions: map[string][]field{}, defined: map[field]bool{}, copies: map[string][]*node{},
	}
	if withGalaxy {
		a.rolesPath = []string{GalaxyFolder + "/roles"}
		a.collectionsPath = []string{GalaxyFolder + "/collections/ansible_collections"}
		f.downloaded[a.rolesPath[0]] = ""
		f.downloaded[a.collectionsPath[0]] = ""
		a.addInstalledCollections(a.collectionsPath[0])
	}
	const maxPasses = 6
	earlier := len(f.code)
	for pass, known := 0, -1; pass < maxPasses && known != len(a.defined); pass++ {
		known = len(a.defined)
		f.forget(earlier)
		clear(a.copies)
		for _, listed := range f.spec.Playbooks {
			for _, playbook := range a.settings(listed) {
				a.playbook(playbook, context{})
			}
		}
	}
	f.environment(a.dir)
	for _, name := range f.spec.Requirements {
		a.noteRequirements(name)
	}
}

// mayHoldCode tells whether a file of variables that cannot be read is worth a look. An escape can spell anything.
var mayHoldCode = regexp.MustCompile(`lookup|query|\bq\s*\(|ansible_|\\(x|u00|U0|\n)`)

// document returns the content of a YAML file, or nil. Ansible will report a mistake in it, and run none of it.
func (a *ansible) document(name string, holdsTasks bool) *node {
	if root := a.documents[name]; root != nil && !root.Encrypted {
		return root
	}
	text, whole := a.text(name)
	root, err := ansiblefile.ParseYAML(cmp.Or(a.resolve(name), name), text)
	unreadable := errors.Is(err, ansiblefile.ErrUnreadable) || root != nil && root.Encrypted
	if !whole || unreadable && (holdsTasks || mayHoldCode.MatchString(text)) {
		a.addUnreadable(name)
	}
	a.documents[name] = root
	return root
}

// enter returns the context inside a file, unless that file includes itself.
func (in context) enter(file string) (context, bool) {
	again := slices.Contains(in.files, file+in.mode())
	in.files = append(slices.Clip(in.files), file+in.mode())
	in.dir = path.Dir(file)
	return in, !again
}

func (in context) mode() string {
	if in.forReal {
		return " for real"
	}
	return ""
}

func (a *ansible) playbook(name string, in context) {
	in, ok := in.enter(path.Clean(name))
	if !ok || !a.isFile(name) {
		return
	}
	in.playbookDir = in.dir
	a.addPluginsBeside(in.dir)
	a.addCollections(path.Join(in.dir, "collections"))
	a.variablesBeside(in.dir, in)
	for _, play := range a.document(name, true).List() {
		a.play(play, a.within("a play", play, in))
	}
}

func (a *ansible) play(play *node, in context) {
	for _, f := range play.AllFields() {
		switch ansiblefile.ShortName(f.Key) {
		case "import_playbook", "include":
			for _, file := range a.find("", f.Value.String(), in) {
				a.playbook(file, in)
			}
			for _, start := range a.inCollections("playbooks", f.Value.String(), in) {
				a.playbook(start+".yml", in)
				a.playbook(start+".yaml", in)
			}
		case "vars_files":
			f.Value.EachText(func(name *node) { a.variablesFrom(name.Text, in) })
		case "vars_prompt":
			for _, prompt := range f.Value.List() {
				if fallback, ok := prompt.Find("default"); ok {
					fallback.Key = prompt.Field("name").String()
					a.define(&node{IsMap: true, Fields: []field{fallback}}, in)
				}
			}
		case "roles":
			a.roles(f.Value, in)
		case "tasks", "pre_tasks", "post_tasks", "handlers":
			a.tasks(f.Value, in)
		}
	}
}

// roles follows a list of roles, in a play or in another role's dependencies.
func (a *ansible) roles(list *node, in context) {
	for _, entry := range list.List() {
		a.define(entry, in)
		a.scan("role", entry, in)
		a.findRoles(cmp.Or(entry.Field("role"), entry.Field("name"), entry).String(), nil, a.within("a role", entry, in))
	}
}

func (a *ansible) findRoles(written string, options *node, in context) {
	besideRole := path.Dir(cmp.Or(in.role, in.playbookDir+"/."))
	bases := slices.Concat([]string{path.Join(in.playbookDir, "roles")}, a.rolesPath, []string{besideRole, in.playbookDir, a.dir})
	for _, name := range a.expand(written, in, 0) {
		dirs := a.inCollections("roles", name, in)
		for _, base := range bases {
			dirs = append(dirs, from(base, name))
		}
		if strings.Contains(name, gap) {
			dirs = nil
			for _, base := range bases[:1+len(a.rolesPath)] {
				for _, file := range a.matching(from(base, name)+"/tasks/*", false) {
					dirs = append(dirs, path.Dir(path.Dir(file)))
				}
			}
		}
		for i, dir := range dirs {
			dirs[i] = a.resolve(dir)
		}
		for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
			if name != "" && dir != "" {
				a.role(dir, options, in)
			}
		}
	}
}

// inCollections returns where a role or a playbook may be. A play can name the collection apart from it.
func (a *ansible) inCollections(kind, name string, in context) (paths []string) {
	parts := strings.SplitN(name, ".", 3)
	for _, base := range append([]string{path.Join(in.playbookDir, "collections/ansible_collections")}, a.collectionsPath...) {
		if len(parts) == 3 {
			paths = append(paths, path.Join(base, parts[0], parts[1], kind, strings.ReplaceAll(parts[2], ".", "/")))
			continue
		}
		for _, collection := range a.collectionsIn(base) {
			paths = append(paths, path.Join(collection, kind, name))
		}
	}
	return paths
}

func (a *ansible) role(dir string, options *node, in context) {
	in, ok := in.enter(dir + "/" + options.Field("tasks_from").String() + ".")
	if !ok || !a.step() {
		return
	}
	in.role = dir
	a.addPluginsBeside(dir)
	for _, kind := range []string{"defaults", "vars", "meta", "tasks", "handlers"} {
		for _, file := range a.roleFiles(kind, cmp.Or(options.Field(kind+"_from").String(), "main"), in) {
			switch kind {
			case "defaults", "vars":
				a.readVariables(file, in)
			case "meta":
				a.roles(a.document(file, true).Field("dependencies"), in)
			default:
				a.readTasks(file, in)
			}
		}
	}
	for _, file := range a.roleFiles("meta", "argument_specs", in) { // its defaults are templated
		a.scan("argument_specs", a.document(file, false), in)
	}
}

func (a *ansible) roleFiles(kind, written string, in context) (files []string) {
	for _, name := range a.expand(written, in, 0) {
		start := from(path.Join(in.role, kind), name)
		for _, extension := range []string{".yml", ".yaml", ".json", ""} {
			files = append(files, a.matching(start+extension, true)...)
		}
		files = append(files, a.filesUnder(start)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// find returns the files that a name may stand for, in all the places where Ansible looks for one of its kind.
func (a *ansible) find(kind, written string, in context) (files []string) {
	var bases []string
	for _, dir := range []string{in.role, in.dir, in.playbookDir} {
		if dir != "" {
			bases = append(bases, path.Join(dir, kind), dir)
		}
	}
	if in.role != "" {
		bases = append(bases, path.Join(in.role, "tasks"))
	}
	var outer []string // of the roles and files that lead here
	for _, file := range in.files {
		outer = append(outer, path.Join(path.Dir(file), kind), path.Dir(file))
	}
	for _, name := range a.expand(written, in, 0) {
		// A name that may be anything is looked for only where such files are kept.
		isVague := strings.HasPrefix(name, gap) && kind != ""
		for _, base := range bases {
			isKept := path.Base(base) == kind
			switch {
			case name == "", isVague && !isKept && (in.role != "" || name == gap && kind != "tasks"):
			case strings.Contains(name, gap):
				files = append(files, a.matching(from(base, name), isKept)...)
			case kind == "files" || kind == "vars":
				files = append(files, a.filesUnder(from(base, name))...)
			default:
				files = append(files, a.matching(from(base, name), false)...)
			}
		}
		for _, base := range outer {
			if !isVague && name != "" {
				files = append(files, a.matching(from(base, name), false)...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}
