package watch

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/mattn/go-shellwords"

	"github.com/plangate/plangate/pipeline/internal/git"
)

// terraform follows the code of one root.
type terraform struct {
	*resolver
	root      string // where relative paths start
	workspace string
}

// module is one call of a module. All instances of the call are read as one.
type module struct {
	*terraform
	dir    string
	caller *module
	// blocks are under their address, such as "data.archive_file.x". Override files add to the choices.
	blocks    map[string][]*block
	locals    map[string][]hclsyntax.Expression
	inOrder   []*block
	variables func(name string, fallback value) value
	values    map[string]value
	children  map[string][]*module
}

func byTerraform(what string, at place) claim {
	return claim{tools: terraformTool, what: what, place: at}
}

func (r *resolver) addTerraform(spec Spec) {
	root, _ := r.locate(spec.TerraformDir, 0)
	t := &terraform{resolver: r, root: root, workspace: spec.Workspace}
	m, configured := t.load(spec.TerraformDir, byTerraform("terraform.dir", place{}))
	if !configured && !r.inSubmodule(spec.TerraformDir) {
		r.set.Missing = append(r.set.Missing, spec.TerraformDir)
	}
	m.variables = m.rootVariables(spec)
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		if !strings.HasPrefix(name, "TF_VAR_") && !strings.HasPrefix(name, "ANSIBLE_") {
			r.mention(root, spec.Env[name], byTerraform("env."+name, place{}).guessed(), inProse)
		}
	}
	m.follow()
}

// load watches a module's folder, and reports whether it holds any configuration.
func (t *terraform) load(name string, c claim) (m *module, configured bool) {
	dir, ok := t.add(name, c)
	m = &module{
		terraform: t, dir: dir, blocks: map[string][]*block{}, locals: map[string][]hclsyntax.Expression{},
		values: map[string]value{}, children: map[string][]*module{},
	}
	if !ok {
		return m, false
	}
	for _, name := range m.files() {
		if !isConfiguration(name) {
			continue
		}
		configured = true
		for _, b := range t.parse(name, &jsonFile).blocks {
			address := strings.Join(append([]string{b.kind}, b.labels...), ".")
			m.blocks[address] = append(m.blocks[address], b)
			m.inOrder = append(m.inOrder, b)
			if b.kind == "locals" {
				for _, a := range b.arguments {
					m.locals[a.Name] = append(m.locals[a.Name], a.Expr)
				}
			}
		}
	}
	t.spend(len(m.inOrder) + len(m.locals))
	return m, configured
}

// files returns the files directly in the module's folder.
func (m *module) files() (names []string) {
	entries := m.tree.Under(m.dir)
	m.spend(len(entries) / bytesPerWork)
	for _, e := range entries {
		if path.Dir(e.Path) != m.dir {
			continue
		}
		if _, ok := m.file(e.Path); ok {
			names = append(names, e.Path)
		}
	}
	return names
}

// mayName matches what code needs in order to name a path outside its folder: a climb, a call or a reference.
var mayName = regexp.MustCompile(`\.\.|\(|\w\.\w|\\u`)

// parse reads a file in the syntax of its name, not of a link's target. If it does not parse, it may read anything.
func (t *terraform) parse(name string, asJSON *git.Extractor[*block]) *block {
	e, ok := t.file(name)
	if !ok {
		return &block{}
	}
	syntax := &nativeFile
	if path.Ext(name) == ".json" {
		syntax = asJSON
	}
	if e.Size <= maxCodeSize {
		if file := extract(t.resolver, syntax, e); file != nil {
			return file
		}
	}
	if content, ok := t.text(name); ok && !mayName.MatchString(content) {
		return &block{}
	}
	t.add(".", byTerraform("unreadable code", place{file: name}).around())
	return &block{}
}

// rootVariables gives the root's variables their values, in Terraform's order of precedence.
func (m *module) rootVariables(spec Spec) func(string, value) value {
	given := map[string]value{}
	unread := false // whether a source that cannot be read may set any of them
	readBlind := func() {
		unread = true
		for variable, v := range given {
			given[variable] = m.union(v, unknown)
		}
	}
	read := func(name string) {
		if _, inside := m.locate(name, 0); !inside {
			readBlind()
		}
		for _, a := range m.parse(name, &jsonVariables).arguments {
			given[a.Name] = m.eval(a.Expr, nil)
		}
	}
	for name, written := range spec.Env {
		if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
			given[variable] = m.typed(written)
		}
	}
	for _, name := range spec.Secrets {
		if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
			given[variable] = unknown
		}
	}
	read(path.Join(m.dir, "terraform.tfvars"))
	read(path.Join(m.dir, "terraform.tfvars.json"))
	for _, name := range m.files() {
		if strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".auto.tfvars") {
			read(name)
		}
	}
	options, _ := shellwords.Parse(spec.Env["TF_CLI_ARGS"] + " " + spec.Env["TF_CLI_ARGS_plan"]) // the configuration has checked them
	for i, word := range options {
		pair, attached := strings.CutPrefix(strings.TrimLeft(word, "-"), "var=")
		if attached || i > 0 && strings.TrimLeft(options[i-1], "-") == "var" {
			variable, written, _ := strings.Cut(pair, "=")
			given[variable] = m.union(given[variable], m.typed(written))
		}
	}
	if slices.Contains(spec.Secrets, "TF_CLI_ARGS") || slices.Contains(spec.Secrets, "TF_CLI_ARGS_plan") {
		readBlind()
	}
	for _, name := range spec.VarFiles {
		m.add(name, byTerraform("terraform.var_files", place{}))
		read(name)
	}
	return func(name string, fallback value) value {
		v, ok := given[name]
		switch {
		case ok:
			return v
		case unread:
			return m.union(fallback, unknown)
		}
		return fallback
	}
}

// typed reads a variable's value from the environment, where a list or a map is written as an expression.
func (m *module) typed(written string) value {
	if start := strings.TrimSpace(written); !strings.HasPrefix(start, "[") && !strings.HasPrefix(start, "{") {
		return text(written)
	}
	if expr := parseTemplate("", []byte("${"+written+"}")); expr != nil {
		return m.union(text(written), m.eval(expr, nil))
	}
	return m.union(text(written), unknown)
}

// follow evaluates everything in a module, and watches the paths that come up.
func (m *module) follow() {
	if !m.descend() {
		return
	}
	defer m.ascend()
	followed := map[*module]bool{}
	for _, b := range m.inOrder {
		arguments := m.body(b, m.instance(b))
		switch b.kind {
		case "locals", "variable", "output", "terraform", "moved":
			// A path in these counts where it is used.
			continue
		case "module":
			children := m.called(strings.Join(b.labels, "."))
			for _, child := range children {
				if !followed[child] {
					followed[child] = true
					child.follow()
				}
			}
			if len(children) > 0 {
				continue
			}
		}
		m.addArguments(b, entry{value: arguments, place: b.place}, m.root)
	}
}

// instance binds each and count for a block, and self for its provisioners.
func (m *module) instance(b *block) *scope {
	address := strings.Join(append([]string{b.kind}, b.labels...), ".")
	s := (*scope)(nil).with("self", m.arguments(address))
	return s.with("each", onDemand(func(key string) value {
		each := m.once("each."+address, func() value {
			var over []value
			for _, b := range m.blocks[address] {
				over = append(over, m.eval(b.argument("for_each"), nil))
			}
			return m.iterator(m.union(over...))
		})
		return m.get(each, key)
	}))
}

// iterator is an object with any key and any value of a collection.
func (m *module) iterator(over value) value {
	var keys, values []value
	for _, e := range m.entries(over) {
		keys = append(keys, text(e.key))
		values = append(values, e.value)
	}
	return mapOf(entry{key: "key", value: m.union(keys...)}, entry{key: "value", value: m.union(values...)})
}

// body evaluates a block as an object.
func (m *module) body(b *block, s *scope) value {
	var entries []entry
	for _, a := range b.arguments {
		v := m.eval(a.Expr, s)
		if a.Name != "for_each" && a.Name != "depends_on" && (a.Name != "source" || b.kind != "module") {
			entries = append(entries, entry{key: a.Name, value: v, place: placeOf(a.Expr)})
		}
	}
	for _, inner := range b.blocks {
		key := strings.Join(append([]string{inner.kind}, inner.labels...), ".")
		within := s
		if inner.kind == "dynamic" && len(inner.labels) == 1 {
			name := inner.labels[0]
			if iterator := inner.argument("iterator"); iterator != nil {
				name = cmp.Or(hcl.ExprAsKeyword(iterator), literalText(iterator))
			}
			within = s.with(name, m.iterator(m.eval(inner.argument("for_each"), s)))
		}
		entries = append(entries, entry{key: key, value: m.body(inner, within), place: inner.place})
	}
	return mapOf(entries...)
}

// called returns the local modules that a module block may call.
func (m *module) called(name string) []*module {
	if children, ok := m.children[name]; ok {
		return children
	}
	m.children[name] = nil
	for _, b := range m.blocks["module."+name] {
		c := byTerraform("module "+name, b.place)
		for _, source := range m.eval(b.argument("source"), nil).texts() {
			source = strings.ReplaceAll(source, `\`, "/")
			switch {
			case strings.HasPrefix(source, top):
				m.call(name, path.Join(".", source[len(top):]), c)
			case strings.HasPrefix(source, "./"), strings.HasPrefix(source, "../"):
				m.call(name, path.Join(m.dir, source), c)
			case strings.IndexAny(source, gaps) == 0:
				m.add(".", c.around())
			}
		}
	}
	return m.children[name]
}

func (m *module) call(name, dir string, c claim) {
	if hasGap(dir) {
		// Any module there may be the one, and each may read from elsewhere.
		var dirs []string
		for _, file := range m.named(".", "./"+dir+"/"+someText, c) {
			if isConfiguration(file) && !hasGap(file) {
				dirs = appendNew(dirs, path.Dir(file))
			}
		}
		for _, dir := range dirs {
			m.call(name, dir, c.around())
		}
		return
	}
	child, configured := m.load(dir, c)
	for above := m; above != nil; above = above.caller {
		configured = configured && above.dir != child.dir // a cycle is Terraform's to report
	}
	if !configured {
		return
	}
	child.caller = m
	child.variables = func(variable string, fallback value) value {
		if given, ok := m.argument("module."+name, variable); ok {
			return given
		}
		return fallback
	}
	m.children[name] = append(m.children[name], child)
}

// relativeDir is path.module.
func (m *module) relativeDir() value {
	dir, err := filepath.Rel(m.root, m.dir)
	if err != nil {
		return text(anyPath)
	}
	return text(filepath.ToSlash(dir))
}

var (
	commandArguments = []string{"command", "commands", "program", "interpreter", "exec", "lifecycle_commands", "binary_path"}
	// pathArgument is a path even if nothing is known of its value. Any other argument is one if it looks like one.
	pathArgument = regexp.MustCompile(`^(source_(dir|file|path)|working_dir(ectory)?)$`)
	fileArgument = regexp.MustCompile(`^(data\.local_(sensitive_)?file\.filename|resource\.aws_lambda_(function|layer_version)\.filename|` +
		`resource\.\w+_(object|blob)\.source|resource\.docker_\w+\.context)$`)
	writtenArgument = regexp.MustCompile(`^resource\.local_(sensitive_)?file\.filename$|\.output_path$`)
)

// addArguments watches the paths among what a provider or a remote module is given. Commands run in dir.
func (m *module) addArguments(b *block, argument entry, dir string) {
	if !m.descend() {
		return
	}
	defer m.ascend()
	for _, o := range argument.value {
		if o.collection == nil {
			m.addArgument(b, argument, dir, o.text)
			continue
		}
		dirs := []string{dir}
		for _, e := range o.entries {
			if e.key == "working_dir" || e.key == "working_directory" {
				dirs = append(dirs, m.workingDirs(e.value)...)
			}
		}
		for _, e := range o.entries {
			if o.isList() || slices.Contains(commandArguments, argument.key) || hasGap(e.key) {
				e.key = argument.key
			}
			if e.file == "" {
				e.place = argument.place
			}
			for i, dir := range dirs {
				if i == 0 || slices.Contains(commandArguments, e.key) || e.key == "environment" {
					m.addArguments(b, e, dir)
				}
			}
		}
	}
}

func (m *module) workingDirs(v value) (dirs []string) {
	for _, name := range v.texts() {
		if dir, _ := folderOf(m.root, name); dir != "" {
			dirs = append(dirs, path.Clean(dir))
		}
	}
	return dirs
}

func (m *module) addArgument(b *block, argument entry, dir, s string) {
	c := byTerraform(argument.key, argument.place)
	if slices.Contains(commandArguments, argument.key) {
		m.mention(dir, s, c, inCommand)
		return
	}
	if !strings.Contains(s, "..") && !strings.ContainsAny(s, top+gaps) && argument.key != "chart" {
		return // it is in the root's folder, if it is a path at all
	}
	address := b.kind + "." + strings.Join(b.labels[:min(1, len(b.labels))], "") + "." + argument.key
	switch {
	case argument.key == "description":
	case writtenArgument.MatchString(address):
		if !hasGap(s) {
			m.addPath(dir, s, c.guessed())
		}
	case pathArgument.MatchString(argument.key), fileArgument.MatchString(address):
		m.mentionPath(dir, s, c, true)
	case argument.key == "chart" && !leaves(s):
		m.readManifests(path.Join(dir, s), terraformTool)
	default:
		m.mention(dir, s, c, inValue)
	}
}

func appendNew(list []string, name string) []string {
	if slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}
