package previewcode

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/tfconfig"
)

var (
	// terragruntCode finds code in a template, or in an include that is not named like one.
	terragruntCode = regexp.MustCompile(`\brun_cmd\s*\(|\b((before|after|error)_hook|extra_arguments|generate)("\s*:|\s+\S+\s*\{|\s*=\s*\{)`)
	fileInUnit     = regexp.MustCompile(`^\w[\w.-]*$`)
	readsFile      = regexp.MustCompile(`^(file|filebase64|templatefile|sops_decrypt_file|read_tfvars_file)$`)
)

// terragrunt is the search of a unit. The workspace holds what the unit includes, reads, sources and depends on,
// so all of it is searched, and a reference counts as leading to every value of that name.
type terragrunt struct {
	*finder
	files  []string
	dirs   []string // where a command may start
	values map[string][]expression
}

func (f *finder) searchUnit(unit string, initialised bool) {
	t := &terragrunt{finder: f, dirs: []string{".", unit}, values: map[string][]expression{}}
	t.files = f.filesUnder(".")
	var configurations []*tfconfig.Block
	var modules []string
	for _, name := range t.files {
		text, whole := f.text(name)
		switch {
		case path.Base(name) == ".terraform.lock.hcl":
		case path.Ext(name) == ".hcl":
			file, err := tfconfig.Parse(name, []byte(text))
			if err != nil || !whole {
				f.atInit(func() { f.addUnreadable(name) })
				continue
			}
			configurations = append(configurations, file)
			t.dirs = append(t.dirs, path.Dir(name))
			eachSetting(object(file), func(key string, value expression) { t.values[key] = append(t.values[key], value) })
		case terragruntCode.MatchString(text):
			f.atInit(func() { f.addFile("a file that may have Terragrunt run a program", name) })
		}
		if tfconfig.IsFile(name) && !slices.Contains(modules, path.Dir(name)) {
			modules = append(modules, path.Dir(name))
		}
	}
	t.dirs = slices.Compact(slices.Sorted(slices.Values(append(t.dirs, modules...))))
	for _, file := range configurations {
		t.searchFile(file)
	}
	f.onInput = t.addInput
	for _, dir := range modules {
		f.searchRoot(dir, nil)
	}
	f.atInit(func() { f.environment(unit) })
	if initialised {
		t.searchCache(path.Join(unit, tfconfig.UnitCache))
	}
}

// searchCache reads the module as Terragrunt has put it together, with its generated files and remote parts.
func (t *terragrunt) searchCache(cache string) {
	t.fail(fs.WalkDir(t.root.FS(), cache, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".terraform" || !entry.IsDir() {
			return err
		}
		root := path.Dir(name)
		t.downloaded[cache] = tfconfig.UnitCache
		t.downloaded[root] = "source"
		t.searchRoot(root, t.modulesOf(root))
		return fs.SkipDir
	}))
}

func (t *terragrunt) searchFile(file *tfconfig.Block) {
	_ = hclsyntax.VisitAll(object(file), func(n hclsyntax.Node) hcl.Diagnostics {
		if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && call.Name == "run_cmd" {
			t.addCode("run_cmd", call, true)
		}
		return nil
	})
	if binary := file.Argument("terraform_binary"); binary != nil {
		t.addCode("terraform_binary", binary, true)
	}
	if generated := file.Argument("generate"); generated != nil {
		t.addCode("generate", generated, false)
		t.runsAtInit = true
	}
	for _, b := range file.OfKind("generate", "engine") {
		t.addCode(title(b), object(b), false)
		t.runsAtInit = t.runsAtInit || b.Kind == "engine" || !fileInUnit.MatchString(literal(b.Argument("path")))
	}
	for _, b := range file.OfKind("remote_state") {
		eachSetting(object(b), func(key string, value expression) {
			if commandSetting.MatchString(key) {
				t.addCode(key+" in remote_state", value, true)
			}
		})
	}
	for _, settings := range file.OfKind("terraform") {
		t.downloads = append(t.downloads, digest(file.Filename, meaning(settings.Argument("source"))))
		for _, b := range settings.Blocks { // hooks and extra_arguments: also those of apply, which no plan shows
			t.addCode(title(b), object(b), true)
		}
	}
}

func (t *terragrunt) addCode(what string, body expression, isCommand bool) {
	t.note(what, spanOf(body.Range()), "terragrunt", body.Range().Filename, what, meaning(body))
	t.addParts(what, body, isCommand)
	t.runsAtInit = t.runsAtInit || isCommand
}

// addParts notes the values, the files and the scripts that an expression leads to.
func (t *terragrunt) addParts(user string, expr expression, isCommand bool) {
	for _, reference := range expr.Variables() {
		names := steps(reference)
		if names[0] == "dependency" {
			continue
		}
		for _, name := range names[1:] {
			if name != "locals" && name != "inputs" || name == names[len(names)-1] {
				t.addValue(user, name, isCommand)
			}
		}
		if names[0] == "feature" && len(names) > 1 {
			t.addValue(user, "feature."+names[1], isCommand)
		}
	}
	reads := false
	var words []string
	_ = hclsyntax.VisitAll(expr, func(n hclsyntax.Node) hcl.Diagnostics {
		switch e := n.(type) {
		case *hclsyntax.FunctionCallExpr:
			reads = reads || readsFile.MatchString(e.Name)
		case *hclsyntax.LiteralValueExpr:
			words = append(words, plain(e.Val))
		}
		return nil
	})
	if isCommand {
		t.addScripts(user, strings.Join(words, " "), t.dirs...)
	}
	for _, file := range t.files {
		named := slices.ContainsFunc(words, func(word string) bool { return path.Base(word) == path.Base(file) })
		switch {
		case named && reads:
			t.addFile("a file that "+user+" uses", file)
		case named && isCommand && !dataFile.MatchString(file):
			t.addScript(user, file, t.dirs...)
		}
	}
}

func (t *terragrunt) addValue(user, name string, isCommand bool) {
	purpose := "terragrunt value"
	if isCommand {
		purpose = "terragrunt command"
	}
	if !t.first(purpose, name) {
		return
	}
	for _, expr := range t.values[name] {
		t.note(name+", which "+user+" uses", spanOf(expr.Range()), "terragrunt value", expr.Range().Filename, name, meaning(expr))
		t.addParts(user, expr, isCommand)
	}
}

// addInput notes what may set a variable that a module's preview-time code uses.
func (t *terragrunt) addInput(name string) {
	const user = "the module's preview-time code"
	t.addValue(user, name, true)
	isComputed := func(inputs expression) bool {
		_, isObject := inputs.(*hclsyntax.ObjectConsExpr)
		return !isObject
	}
	if slices.ContainsFunc(t.values["inputs"], isComputed) {
		t.addValue(user, "inputs", true)
	}
}
