package watch

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/git"
)

// Unit is what a Terragrunt unit gives its module, as far as that can be told without running it.
type Unit struct {
	Source    string          // the folder of its local source, if it has one
	Elsewhere bool            // its source is remote, or only a run can tell it
	Generated *tfconfig.Block // the code that it generates, with the backend
	Env       []string        // the variables that the engine gets from it; an input is a TF_VAR_
	Unread    string          // what may give it further inputs, if anything
	Wanted    []string        // the variables that get_env reads with no default
}

// ReadUnit reads the unit at spec's TerraformDir, with its includes.
func ReadUnit(tree *git.Tree, spec Spec) (*Unit, error) {
	r := newResolver(tree, spec)
	dir := spec.TerraformDir
	u := unitReader{resolver: r, Unit: &Unit{Generated: &tfconfig.Block{}}, dir: dir}
	files := r.readUnit(dir, byTerraform("terraform.dir", place{}))
	for _, m := range files.all {
		u.readFile(m)
	}
	u.setEach("TF_VAR_", files.inputs, "inputs that only a run can tell")
	switch sources := files.sources.texts(); {
	case len(sources) == 0:
	case len(sources) > 1 || hasGap(sources[0]) || isRemote(sources[0]):
		u.Elsewhere = true
	default:
		folder, _ := folderOf(dir, sources[0])
		var inside bool
		u.Source, inside = r.locate(folder, 0)
		u.Elsewhere = !inside
	}
	if r.unfound {
		u.Unread = "a file that only a run can find"
	}
	u.Wanted = r.wantedEnv
	return u.Unit, r.err
}

type unitReader struct {
	*resolver
	*Unit
	dir string
}

func (u unitReader) readFile(m *module) {
	for _, b := range m.blocks["terraform"] {
		for _, inner := range b.Blocks {
			u.readSetting(inner.Kind, m.body(inner, nil))
		}
	}
	for _, file := range u.items(u.get(m.exposed(), "generate")) {
		u.generate(value{file})
	}
	u.addBackend(u.get(m.exposed(), "remote_state"))
	if _, set := m.argument("", "iam_web_identity_token"); set {
		u.Env = append(u.Env, "TG_IAM_ASSUME_ROLE_WEB_IDENTITY_TOKEN")
	}
}

// readSetting reads a block in the terraform block.
func (u unitReader) readSetting(kind string, block value) {
	switch kind {
	case "before_hook":
		u.Unread = "a hook"
	case "extra_arguments":
		u.setEach("", u.get(block, "env_vars"), kind)
		for _, word := range u.leaves(u.get(block, "arguments")).texts() {
			if strings.Contains(word, "-var") || hasGap(word) {
				u.Unread = kind
			}
		}
		for _, file := range u.leaves(u.get(block, "required_var_files", "optional_var_files")).texts() {
			if name, exact := folderOf(u.dir, file); exact {
				u.setVariables(u.parse(path.Clean(name), &variablesFile))
			} else {
				u.Unread = "a var file that only a run can find"
			}
		}
	}
}

func (u unitReader) setEach(prefix string, values value, source string) {
	for _, e := range u.entries(values) {
		if hasGap(e.key) {
			u.Unread = source
		} else {
			u.Env = append(u.Env, prefix+e.key)
		}
	}
}

func (u unitReader) setVariables(file *tfconfig.Block) {
	for _, a := range file.Arguments {
		u.Env = append(u.Env, "TF_VAR_"+a.Name)
	}
}

// filler makes code of a text with gaps, most of which are inside strings.
var filler = strings.NewReplacer(top, "x", someName, "x", someText, "x", anyPath, "x", notYet, "x")

func (u unitReader) generate(block value) {
	if slices.ContainsFunc(u.get(block, "disable").texts(), func(disabled string) bool { return disabled != "false" }) {
		u.Unread = "a generate block that may be disabled"
		return
	}
	for _, name := range u.get(block, "path").texts() {
		for _, contents := range u.get(block, "contents").texts() {
			code := []byte(filler.Replace(contents))
			if tfconfig.IsFile(name) {
				file, _ := tfconfig.Parse(name, code) // what can be read of it
				u.Generated.Blocks = append(u.Generated.Blocks, file.Blocks...)
			} else if file, err := tfconfig.ParseVariables(name, code); err == nil {
				u.setVariables(file)
			} else if strings.Contains(name, ".tfvars") {
				u.Unread = "a generated var file"
			}
		}
	}
}

// addBackend gives the backend the names of its settings, and no values.
func (u unitReader) addBackend(state value) {
	for _, kind := range slices.DeleteFunc(u.get(state, "backend").texts(), hasGap) {
		backend := &tfconfig.Block{Kind: "backend", Labels: []string{kind}}
		for _, setting := range u.entries(u.get(state, "config")) {
			backend.Arguments = append(backend.Arguments, &hclsyntax.Attribute{Name: setting.key, Expr: &hclsyntax.LiteralValueExpr{}})
		}
		u.Generated.Blocks = append(u.Generated.Blocks, &tfconfig.Block{Kind: "terraform", Blocks: []*tfconfig.Block{backend}})
	}
}
