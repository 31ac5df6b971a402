package previewcode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/tfconfig"
)

var (
	// actingData are the data sources that run a program, call a function or send a request of the code's choosing.
	actingData = regexp.MustCompile(`^(\w*external|http|http_\w+|httpclient_request|curl\d?|terracurl_request|restapi_object|restful_\w+|` +
		`graphql_query|local_(command|exec)|shell_script|(command|cmd|exec|script|system_command)(_\w+)?|ssh_\w+|remote_file|` +
		`\w+_invocation|azapi_resource_action|kustomization_\w+|ansible_playbook|(sql|mssql|postgresql)_query)$`)
	// commandSetting has a provider, a backend or a data source start a program.
	commandSetting = regexp.MustCompile(`^(exec|credential_process|command|program|postrender|\w*_(command|executable)|binary_path|ssh_opts|plugins_path)$`)
	commandLineKey = regexp.MustCompile(`command|program|^(exec|args|arguments|interpreter|read|binary_path|postrender|credential_process)$`)
	clientConfig   = regexp.MustCompile(`^(config_paths?|kubeconfig\w*|shared_(config|credentials)_files?|credentials)$`)
)

// terraform is the search of one root, as one of the engines reads it.
type terraform struct {
	*finder
	root      string
	tofu      bool
	installed map[string]string // the folder of each module that init has loaded, by its key
	parsed    map[string]*tfconfig.Block
	mistaken  bool // a var file is broken, so no default will stand in for its values
}

// module is one call of a module.
type module struct {
	*terraform
	key, dir string // the key is the names of the calls that lead to it
	caller   *module
	call     string // its address in the caller
	files    *tfconfig.Block
	blocks   map[string][]*tfconfig.Block // by address, overrides last
	values   map[string]expression        // the locals, and the values of the root's variables
	children map[string]*module
	broken   bool // a file has a mistake, so the engine will plan nothing
}

func (f *finder) terraform(installed map[string]string) {
	root := f.resolve(f.spec.TerraformDir)
	if f.spec.TerraformDir == "" || root == "" {
		return
	}
	if f.isFile(path.Join(root, tfconfig.UnitFile)) {
		f.searchUnit(root, installed != nil)
	} else {
		f.searchRoot(root, installed)
	}
}

func (f *finder) searchRoot(root string, installed map[string]string) {
	parsed := map[string]*tfconfig.Block{}
	for _, tofu := range []bool{false, true} { // which one will run is not known yet
		t := &terraform{finder: f, root: root, tofu: tofu, installed: installed, parsed: parsed}
		m := t.load(&module{dir: root})
		m.readVariableFiles()
		m.search()
	}
	f.atInit(func() { f.environment(root) })
	for _, file := range f.filesUnder(path.Join(root, "terraform.d/plugins")) {
		f.addFile("a provider that is kept in the repository", file)
	}
}

func (f *finder) installedModules() map[string]string {
	return f.modulesOf(f.resolve(f.spec.TerraformDir))
}

func (f *finder) modulesOf(root string) map[string]string {
	installed := map[string]string{}
	folder := path.Join(root, ".terraform/modules")
	if !f.isFile(folder + "/modules.json") {
		return installed
	}
	var manifest struct {
		Modules []struct{ Key, Source, Dir string }
	}
	text, _ := f.text(folder + "/modules.json")
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		f.fail(fmt.Errorf("the list of modules that init made cannot be read: %w", err))
	}
	f.downloaded[folder] = ""
	for _, m := range manifest.Modules {
		dir := f.resolve(from(root, m.Dir))
		installed[m.Key] = dir
		if strings.HasPrefix(dir, folder) && !isLocal(m.Source) {
			f.downloaded[dir] = m.Key
		}
	}
	return installed
}

func isLocal(source string) bool {
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

// parse returns what it can read of a file, which is broken if the engine cannot read it either.
func (t *terraform) parse(name string, variables bool) (file *tfconfig.Block, broken bool) {
	if file = t.parsed[name]; file != nil {
		return file, false
	}
	parse := tfconfig.Parse
	if variables {
		parse = tfconfig.ParseVariables
	}
	text, whole := t.text(name)
	file, err := parse(name, []byte(text))
	switch {
	case !t.isFile(name):
		return &tfconfig.Block{}, false
	case !whole || errors.Is(err, tfconfig.ErrTooDeep):
		t.addUnreadable(name)
	case err != nil && variables:
		return &tfconfig.Block{}, true
	case err != nil:
		return file, true
	}
	t.parsed[name] = file
	return file, false
}

func (t *terraform) load(m *module) *module {
	m.terraform = t
	m.files = &tfconfig.Block{}
	m.blocks = map[string][]*tfconfig.Block{}
	m.values = map[string]expression{}
	m.children = map[string]*module{}
	for _, name := range tfconfig.Files(t.entries(m.dir), t.tofu) {
		file, broken := t.parse(name, false)
		m.broken = m.broken || broken
		for _, b := range file.Blocks {
			m.files.Blocks = append(append(m.files.Blocks, b), b.OfKind("data")...) // a check has its own
		}
	}
	for _, b := range m.files.Blocks {
		m.blocks[b.Address()] = append(m.blocks[b.Address()], b)
		for _, a := range b.Arguments {
			if b.Kind == "locals" {
				m.values["local."+a.Name] = a.Expr
			}
		}
	}
	t.steps += len(m.files.Blocks)
	return m
}

// argument returns the one that wins, or nil.
func (m *module) argument(address, name string) expression {
	for _, b := range slices.Backward(m.blocks[address]) {
		if expr := b.Argument(name); expr != nil {
			return expr
		}
	}
	return nil
}

// child returns nil for a module that is not here.
func (m *module) child(name string) *module {
	if child, known := m.children[name]; known || !m.step() {
		return child
	}
	m.children[name] = nil
	child := &module{key: strings.TrimPrefix(m.key+"."+name, "."), caller: m, call: "module." + name}
	child.dir = m.installed[child.key]
	if source := m.source(child.call); isLocal(source) && child.dir == "" {
		child.dir = m.resolve(path.Join(m.dir, source))
	}
	for above := m; above != nil; above = above.caller {
		if child.dir == "" || child.dir == above.dir {
			return nil
		}
	}
	m.children[name] = m.load(child)
	return child
}

func (m *module) source(call string) string {
	return strings.ReplaceAll(m.render(m.argument(call, "source"), 0), `\`, "/")
}

func (m *module) search() {
	if _, downloaded := m.shown(m.dir + "/"); !downloaded && m.hasBuiltIn("tflint") {
		m.tflintPlugins()
	}
	if m.caller == nil { // init sets up the backend even if the module is broken
		for _, b := range m.blocks["terraform"] {
			m.atInit(func() { m.searchSettings(b) })
		}
	}
	if m.broken {
		return
	}
	sources := m.requiredProviders()
	for _, b := range m.files.Blocks {
		switch {
		case len(b.Labels) == 0:
		case b.Kind == "module" && b == m.blocks[b.Address()][0]:
			m.searchCall(b.Labels[0])
		case b.Kind == "provider":
			m.addProvider(cmp.Or(sources[b.Labels[0]], b.Labels[0]), firstLine(b))
			m.addCommandSettings(title(b), b.Address()+"."+literal(b.Argument("alias")), object(b, "default_tags", "default_labels"))
		case slices.Contains([]string{"resource", "data", "ephemeral", "action"}, b.Kind) && len(b.Labels) == 2:
			name := m.providerName(b)
			m.addProvider(cmp.Or(sources[name], name), firstLine(b))
			m.searchResource(b)
		}
		if b.Kind == "import" && b.Argument("provider") != nil {
			name := m.providerName(b)
			m.addProvider(cmp.Or(sources[name], name), spanOf(b.Range))
		}
	}
}

func firstLine(b *tfconfig.Block) span {
	return span{File: b.Filename, Line: b.Start.Line, Last: b.Start.Line}
}

func (m *module) searchCall(name string) {
	call := "module." + name
	if source := m.source(call); !isLocal(source) || strings.Contains(source, gap) {
		m.downloads = append(m.downloads, digest(m.key, call, source, m.render(m.argument(call, "version"), 0)))
	}
	if child := m.child(name); child != nil {
		child.search()
	}
}

func (m *module) searchResource(b *tfconfig.Block) {
	body := object(b, "depends_on", "lifecycle")
	switch {
	case b.Kind == "ephemeral", b.Kind == "data" && actingData.MatchString(b.Labels[0]):
		var whole []string
		for _, part := range m.blocks[b.Address()] {
			whole = append(whole, meaning(object(part, "depends_on", "lifecycle")))
		}
		m.addCode(title(b), body, b.Address(), digest(whole...), meaning(body))
	case b.Kind == "data" && (b.Labels[0] == "terraform_remote_state" || b.Labels[0] == "helm_template"),
		b.Kind == "resource" && b.Labels[0] == "helm_release":
		m.addCommandSettings(title(b), b.Address(), object(b, "provisioner", "values", "set"))
	}
}

func (m *module) searchSettings(settings *tfconfig.Block) {
	for _, item := range object(settings, "required_providers").Items {
		key := literal(item.KeyExpr)
		m.addCommandSettings("the "+strings.ReplaceAll(key, ".", " ")+" block", key, item.ValueExpr)
	}
}

func (m *module) addCommandSettings(owner, address string, body expression) {
	var inside hcl.Range
	eachSetting(body, func(key string, value expression) {
		switch {
		case inside.Overlaps(value.Range()):
		case commandSetting.MatchString(key):
			inside = value.Range()
			m.addCode(key+" in "+owner, value, address, key, meaning(value))
			m.addScriptsOf(key+" in "+owner, value, value)
		case clientConfig.MatchString(key):
			for name := range strings.FieldsSeq(m.render(value, 0)) {
				m.addClientConfig(owner, name, m.root)
			}
		}
	})
}

// addCode notes code with all that decides what it does, and whether its module is used at all.
func (m *module) addCode(what string, body expression, parts ...string) {
	var instances []string
	for inner := m; inner.caller != nil; inner = inner.caller {
		for _, name := range []string{"count", "for_each", "providers"} {
			expr := inner.caller.argument(inner.call, name)
			instances = append(instances, meaning(expr))
			inner.caller.addValuesIn(what, expr)
		}
	}
	m.note(what, spanOf(body.Range()), append(parts, m.key, digest(instances...))...)
	m.addValuesIn(what, body)
	eachSetting(body, func(key string, value expression) {
		if commandLineKey.MatchString(key) {
			m.addScriptsOf(what, value, body)
		}
	})
}

// requiredProviders notes them, and returns their sources by local name.
func (m *module) requiredProviders() map[string]string {
	sources := map[string]string{}
	places := map[string]span{}
	var names []string
	for _, settings := range m.blocks["terraform"] {
		eachSetting(object(settings), func(key string, list expression) {
			if key != "required_providers" {
				return
			}
			for _, item := range items(list) {
				name := literal(item.KeyExpr)
				names = append(names, name)
				sources[name] = name
				places[name] = spanOf(item.ValueExpr.Range())
				eachSetting(item.ValueExpr, func(key string, source expression) {
					if key == "source" {
						sources[name] = literal(source)
					}
				})
			}
		})
	}
	for _, name := range names {
		m.addProvider(sources[name], places[name])
	}
	return sources
}

// items returns those of an object or, as JSON allows, of a list of objects.
func items(expr expression) (all []hclsyntax.ObjectConsItem) {
	switch e := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		return e.Items
	case *hclsyntax.TupleConsExpr:
		for _, inner := range e.Exprs {
			all = append(all, items(inner)...)
		}
	}
	return all
}

func (m *module) providerName(b *tfconfig.Block) string {
	expr := b.Argument("provider")
	if len(b.Labels) > 0 {
		expr = m.argument(b.Address(), "provider")
	}
	if expr == nil {
		name, _, _ := strings.Cut(b.Labels[0], "_")
		return name
	}
	for _, reference := range expr.Variables() {
		return reference.RootName()
	}
	name, _, _ := strings.Cut(literal(expr), ".")
	return name
}

var publicRegistry = regexp.MustCompile(`^registry\.(terraform\.io|opentofu\.org)(:443)?/`)

func (m *module) addProvider(source string, at span) {
	source = publicRegistry.ReplaceAllString(strings.ToLower(source), "")
	if source == "" || source == "terraform" || source == "terraform.io/builtin/terraform" {
		return
	}
	if !strings.Contains(source, "/") {
		source = "hashicorp/" + source
	}
	m.note("the provider "+source, at, "provider", source)
}
