package watch

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/pipeline/internal/git"

	"github.com/plangate/plangate/internal/tfconfig"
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
	blocks    map[string][]*tfconfig.Block
	locals    map[string][]hclsyntax.Expression
	inOrder   []*tfconfig.Block
	variables func(name string, fallback value) value
	values    map[string]value
	children  map[string][]*module

	terragrunt *terragruntFile // nil unless this is a file of Terragrunt's
}

func byTerraform(what string, at place) reason {
	return reason{tools: terraformTool, what: what, place: at}
}

func (r *resolver) addTerraform(spec Spec) {
	root, _ := r.locate(spec.TerraformDir, 0)
	t := &terraform{resolver: r, root: root, workspace: spec.Workspace}
	m, configured := t.load(spec.TerraformDir, byTerraform("terraform.dir", place{}))
	switch unsupported := r.unsupported(root, configured); {
	case r.isUnit(root):
		r.addUnit(root, byTerraform("terraform.dir", place{}), spec, map[string]bool{})
	case unsupported != "":
		r.add(unsupported, byTerraform("terraform.dir", place{}))
		r.set.Unsupported = unsupported
	case !configured && !r.inSubmodule(spec.TerraformDir):
		r.set.Missing = append(r.set.Missing, spec.TerraformDir)
	}
	for _, name := range tfconfig.VersionFiles(root) {
		r.locate(name, terraformTool) // notices one that is added, without listing all that are absent
		if _, exists := r.file(name); exists {
			r.add(name, byTerraform("a version manager", place{}))
		}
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
func (t *terraform) load(name string, c reason) (m *module, configured bool) {
	dir, ok := t.add(name, c)
	m = &module{
		terraform: t, dir: dir, blocks: map[string][]*tfconfig.Block{}, locals: map[string][]hclsyntax.Expression{},
		values: map[string]value{}, children: map[string][]*module{},
	}
	if !ok {
		return m, false
	}
	for _, name := range m.files() {
		if !tfconfig.IsFile(name) {
			continue
		}
		configured = true
		for _, b := range t.parse(name, &moduleFile).Blocks {
			address := b.Address()
			m.blocks[address] = append(m.blocks[address], b)
			m.inOrder = append(m.inOrder, b)
			if b.Kind == "locals" {
				for _, a := range b.Arguments {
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

// Each of these gives nil for a file that does not parse.
var (
	moduleFile    = ifWhole(tfconfig.Parse)
	variablesFile = ifWhole(tfconfig.ParseVariables)
	templateFile  = git.Extractor[hclsyntax.Expression](tfconfig.ParseTemplate)
)

func ifWhole(parse func(string, []byte) (*tfconfig.Block, error)) git.Extractor[*tfconfig.Block] {
	return func(name string, content []byte) *tfconfig.Block {
		if file, err := parse(name, content); err == nil {
			return file
		}
		return nil
	}
}

func placeOf(at hcl.Range) place { return place{file: at.Filename, line: at.Start.Line} }

// mayName matches what code needs in order to name a path outside its folder: a climb, a call or a reference.
var mayName = regexp.MustCompile(`\.\.|\(|\w\.\w|\\u`)

// parse reads a file in the syntax of its name, not of a link's target. If it does not parse, it may read anything.
func (r *resolver) parse(name string, syntax *git.Extractor[*tfconfig.Block]) *tfconfig.Block {
	e, ok := r.file(name)
	if !ok {
		return &tfconfig.Block{}
	}
	if (path.Ext(name) == ".json") != (path.Ext(e.Path) == ".json") {
		e.Path = name
	}
	if file := parsed(r, syntax, e); file != nil {
		return file
	}
	if content, ok := r.text(name); ok && !mayName.MatchString(content) {
		return &tfconfig.Block{}
	}
	r.add(".", byTerraform("unreadable code", place{file: name}).around())
	return &tfconfig.Block{}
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
		switch b.Kind {
		case "locals", "variable", "output", "terraform", "moved":
			// A path in these counts where it is used.
			continue
		case "module":
			children := m.called(strings.Join(b.Labels, "."))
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
		m.noteRemoteState(b, arguments)
		m.addArguments(b, entry{value: arguments, place: placeOf(b.Range)}, m.root)
	}
}

// instance binds each and count for a block, and self for its provisioners.
func (m *module) instance(b *tfconfig.Block) *scope {
	address := b.Address()
	s := (*scope)(nil).with("self", m.arguments(address))
	return s.with("each", onDemand(func(key string) value {
		each := m.once("each."+address, func() value {
			var over []value
			for _, b := range m.blocks[address] {
				over = append(over, m.eval(b.Argument("for_each"), nil))
			}
			return m.iterator(m.union(over...))
		})
		return m.get(each, key)
	}))
}

// body evaluates a block as an object.
func (m *module) body(b *tfconfig.Block, s *scope) value {
	var entries []entry
	for _, a := range b.Arguments {
		v := m.eval(a.Expr, s)
		if a.Name != "for_each" && a.Name != "depends_on" && (a.Name != "source" || b.Kind != "module") {
			entries = append(entries, entry{key: a.Name, value: v, place: placeOf(a.Expr.Range())})
		}
	}
	for _, inner := range b.Blocks {
		key := inner.Address()
		within := s
		if inner.Kind == "dynamic" && len(inner.Labels) == 1 {
			name := inner.Labels[0]
			if iterator := inner.Argument("iterator"); iterator != nil {
				name = cmp.Or(hcl.ExprAsKeyword(iterator), tfconfig.Literal(iterator))
			}
			within = s.with(name, m.iterator(m.eval(inner.Argument("for_each"), s)))
		}
		entries = append(entries, entry{key: key, value: m.body(inner, within), place: placeOf(inner.Range)})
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
		c := byTerraform("module "+name, placeOf(b.Range))
		for _, source := range m.eval(b.Argument("source"), nil).texts() {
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

func (m *module) call(name, dir string, c reason) {
	if hasGap(dir) {
		// Any module there may be the one, and each may read from elsewhere.
		var dirs []string
		for _, file := range m.named(".", "./"+dir+"/"+someText, c) {
			if tfconfig.IsFile(file) && !hasGap(file) {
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
