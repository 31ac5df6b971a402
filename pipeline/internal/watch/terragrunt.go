package watch

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/tfconfig"
)

// terragruntFile is one reading of a file of Terragrunt's, whose functions answer by who is reading.
type terragruntFile struct {
	unit     string // the unit that is run
	reader   string // the folder of the file that includes this one, or else its own
	included bool
}

func (r *resolver) isUnit(dir string) bool {
	_, ok := r.file(path.Join(dir, tfconfig.UnitFile))
	return ok
}

// unsupported returns the file that makes dir a unit in JSON or, if it has no Terraform files, a stack or a unit of one.
func (r *resolver) unsupported(dir string, configured bool) string {
	files := []string{path.Join(dir, tfconfig.JSONUnitFile)}
	if !configured {
		stack, _, _ := strings.Cut(dir, tfconfig.StackFolder)
		files = append(files, path.Join(stack, tfconfig.StackFile))
	}
	for _, name := range files {
		if _, ok := r.file(name); ok {
			return name
		}
	}
	return ""
}

// unitFiles are a unit's own file and its includes.
type unitFiles struct {
	all             []*module
	inputs, sources value
	needs           []unitNeed
}

// unitNeed is a path in a dependency or dependencies block, which may be in any file that the unit reads.
type unitNeed struct {
	base, written string
	why           reason
}

func (r *resolver) readUnit(dir string, c reason) (u unitFiles) {
	r.needs = nil
	own := r.readTerragrunt(path.Join(dir, tfconfig.UnitFile), dir, terragruntFile{unit: dir, reader: dir}, c)
	u.all = append([]*module{own}, own.includes("")...)
	for _, m := range u.all {
		inputs, _ := m.argument("", "inputs")
		source, _ := m.argument("terraform", "source")
		u.inputs = r.union(u.inputs, inputs)
		u.sources = r.union(u.sources, source)
	}
	u.needs = r.needs
	return u
}

func isRemote(source string) bool { return strings.ContainsAny(source, ":?") }

// addUnit watches a unit, its module and the units that it depends on, without which Terragrunt cannot read their outputs.
func (r *resolver) addUnit(name string, c reason, spec Spec, seen map[string]bool) {
	dir, ok := r.add(name, c)
	if !ok || seen[dir] || !r.isUnit(dir) {
		return
	}
	seen[dir] = true
	unit := r.readUnit(dir, c)
	for _, need := range unit.needs {
		for _, other := range r.folders(need.base, strings.TrimSuffix(need.written, "/"+tfconfig.UnitFile), need.why) {
			states := r.set.RemoteStates
			r.addUnit(other, need.why, Spec{}, seen)
			r.set.RemoteStates = states // what the other unit reads is its own matter
			if actual, inside := r.locate(other, 0); inside && spec.TerraformDir != "" && !hasGap(need.written) {
				r.set.Dependencies = appendNew(r.set.Dependencies, actual)
			}
		}
	}
	why := byTerraform("the unit's source", place{file: path.Join(dir, tfconfig.UnitFile)})
	modules := []string{dir} // its files are copied over the source's
	for _, source := range unit.sources.texts() {
		if !isRemote(source) {
			modules = append(modules, r.folders(dir, source, why)...)
		}
	}
	for _, folder := range modules {
		root, _ := r.locate(folder, 0)
		m, _ := (&terraform{resolver: r, root: root, workspace: spec.Workspace}).load(folder, why)
		set := m.rootVariables(spec)
		m.variables = func(name string, fallback value) value { return r.union(set(name, fallback), r.get(unit.inputs, name)) }
		m.follow()
	}
}

// folders returns those of the repository that a path may name.
func (r *resolver) folders(base, written string, c reason) (folders []string) {
	if folder, exact := folderOf(base, written); exact {
		return []string{folder}
	}
	if strings.IndexAny(written, gaps) == 0 {
		r.add(".", c.around())
	}
	for _, file := range r.named(base, written+"/"+someText, c) {
		if !hasGap(file) {
			folders = appendNew(folders, path.Dir(file))
		}
	}
	return folders
}

// readTerragrunt watches a file and all that it reads. Its own arguments are those of the block with no address.
func (r *resolver) readTerragrunt(name, root string, as terragruntFile, c reason) *module {
	r.add(name, c)
	file := r.parse(name, &moduleFile)
	m := &module{
		terraform: &terraform{resolver: r, root: root}, terragrunt: &as, dir: path.Dir(name), inOrder: file.Blocks,
		blocks: map[string][]*tfconfig.Block{"": {file}}, locals: map[string][]hclsyntax.Expression{},
		values: map[string]value{}, children: map[string][]*module{},
		variables: func(string, value) value { return unknown },
	}
	if !r.descend() {
		return m
	}
	defer r.ascend()
	for _, b := range file.Blocks {
		m.blocks[b.Address()] = append(m.blocks[b.Address()], b)
		for _, a := range b.Arguments {
			if b.Kind == "locals" {
				m.locals[a.Name] = append(m.locals[a.Name], a.Expr)
			}
		}
	}
	for _, b := range file.OfKind("include") {
		why := byTerraform("include", placeOf(b.Range))
		for _, included := range m.configurations(m.eval(b.Argument("path"), nil), why) {
			// A relative path starts at the including file or at the included one, by what it is given to.
			for _, start := range []string{root, path.Dir(included)} {
				parent := r.readTerragrunt(included, start, terragruntFile{unit: as.unit, reader: as.reader, included: true}, why)
				m.children[b.Address()] = append(m.children[b.Address()], parent)
				m.children[""] = append(m.children[""], parent)
			}
		}
	}
	clear(m.values) // they may have been worked out without the includes
	m.body(file, nil)
	for _, b := range file.OfKind("dependency", "dependencies") {
		for _, written := range r.union(m.eval(b.Argument("config_path"), nil), r.items(m.eval(b.Argument("paths"), nil))).texts() {
			r.needs = append(r.needs, unitNeed{as.reader, written, byTerraform(b.Address(), placeOf(b.Range))})
		}
	}
	inputs, _ := m.argument("", "inputs")
	m.mentionAll(inputs, byTerraform("inputs", place{file: name}))
	for _, settings := range file.OfKind("terraform") {
		for _, b := range settings.Blocks { // hooks and extra_arguments
			m.mentionAll(m.body(b, nil), byTerraform(b.Address(), placeOf(b.Range)))
		}
	}
	return m
}

// includes returns the files of the include block at an address, or with "" of all.
func (m *module) includes(address string) []*module { return m.children[address] }

func (m *module) mentionAll(v value, c reason) {
	for _, s := range m.leaves(v).texts() {
		m.mention(m.root, s, c.guessed(), inProse)
	}
}

func (m *module) configurations(names value, c reason) (files []string) {
	for _, name := range names.texts() {
		files = append(files, m.named(m.root, name, c)...)
		m.unfound = m.unfound || hasGap(name)
	}
	return slices.DeleteFunc(files, hasGap)
}

// exposed is what another file sees of this one.
func (m *module) exposed() value {
	return onDemand(func(key string) value {
		switch v, isArgument := m.argument("", key); {
		case isArgument:
			return v
		case key == "locals":
			return m.symbol("local", nil)
		case key == "generate":
			return m.generateBlocks()
		default:
			return m.arguments(key)
		}
	})
}

// generateBlocks is what the argument would be that stands for them.
func (m *module) generateBlocks() value {
	var entries []entry
	for _, b := range m.blocks[""][0].OfKind("generate") {
		entries = append(entries, entry{key: strings.Join(b.Labels, "."), value: m.body(b, nil)})
	}
	return mapOf(entries...)
}

// exposedIncludes is the value of include, whose one block may have no label.
func (m *module) exposedIncludes() value {
	return onDemand(func(key string) (v value) {
		for _, parent := range m.includes("include." + key) {
			v = m.union(v, parent.exposed())
		}
		for _, parent := range m.includes("include") {
			v = m.union(v, m.get(parent.exposed(), key))
		}
		return v
	})
}

// terragruntFunction reports false for a function that Terraform has too.
func (m *module) terragruntFunction(name string, args []value, c reason) (result value, known bool) {
	reader := m.terragrunt.reader
	switch name {
	case "get_terragrunt_dir":
		return text(path.Join(top, reader)), true
	case "get_original_terragrunt_dir":
		return text(path.Join(top, m.terragrunt.unit)), true
	case "get_repo_root":
		return text(top), true
	case "get_path_from_repo_root":
		return text(reader), true
	case "get_path_to_repo_root":
		return text(relative(reader, ".")), true
	case "get_parent_terragrunt_dir":
		return m.mapTexts(m.parentDirs(), func(dir string) string { return path.Join(top, dir) }), true
	case "path_relative_to_include":
		return m.mapTexts(m.parentDirs(), func(dir string) string { return relative(dir, reader) }), true
	case "path_relative_from_include":
		return m.mapTexts(m.parentDirs(), func(dir string) string { return relative(reader, dir) }), true
	case "find_in_parent_folders":
		if len(args) == 0 {
			args = []value{text(tfconfig.UnitFile)}
		}
		return m.union(m.findAbove(args[0], c), nth(args, 1)), true
	case "read_terragrunt_config":
		for _, file := range m.configurations(nth(args, 0), c) {
			dir := path.Dir(file)
			result = m.union(result, m.once("read "+file, func() value {
				return m.readTerragrunt(file, dir, terragruntFile{unit: m.terragrunt.unit, reader: dir}, c).exposed()
			}))
		}
		return m.union(result, nth(args, 1)), true
	case "sops_decrypt_file", "read_tfvars_file":
		m.contents(nth(args, 0), c)
		return unknown, true
	case "mark_as_read":
		m.contents(nth(args, 0), c)
		return nth(args, 0), true
	case "run_cmd":
		m.mentionAll(m.union(args...), c)
		return unknown, true
	case "get_env":
		for _, variable := range nth(args, 0).keys() {
			result = m.union(result, m.getEnv(variable, args[min(1, len(args)):]))
		}
		return result, true
	}
	return nil, false
}

// getEnv knows the variables that the settings spell out.
func (m *module) getEnv(variable string, fallback []value) value {
	if given := m.env[variable]; given != "" && !strings.Contains(given, "${") {
		return text(given)
	}
	if len(fallback) == 0 && !hasGap(variable) {
		m.wantedEnv = appendNew(m.wantedEnv, variable)
	}
	return m.union(unknown, nth(fallback, 0))
}

func (m *module) parentDirs() (dirs value) {
	if m.terragrunt.included || len(m.includes("")) == 0 {
		return text(m.dir)
	}
	for _, parent := range m.includes("") {
		dirs = m.union(dirs, text(parent.dir))
	}
	return dirs
}

// findAbove also watches the nearer places, where a new file would win.
func (m *module) findAbove(names value, c reason) (found value) {
	for _, name := range names.texts() {
		for dir := m.terragrunt.reader; dir != "."; {
			dir = path.Dir(dir)
			candidate := path.Join(dir, name)
			if hasGap(name) {
				found = m.union(found, text(top+"/"+candidate))
				continue
			}
			actual, inside := m.locate(candidate, c.marks())
			if _, isFile := m.tree.Lookup(actual); inside && (isFile || len(m.tree.Under(actual)) > 0) {
				found = m.union(found, text(top+"/"+candidate))
				m.holdFolder(actual, c)
				break
			}
		}
	}
	return found
}

// holdFolder watches one file of what was found, so that the workspace has it even if nothing reads it.
func (m *module) holdFolder(name string, c reason) {
	if entries := m.tree.Under(name); len(entries) > 0 {
		name = entries[0].Path
	}
	m.add(name, c)
}

func relative(base, target string) string {
	name, err := filepath.Rel(base, target)
	if err != nil {
		return anyPath
	}
	return filepath.ToSlash(name)
}
