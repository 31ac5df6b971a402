package watch

import (
	"path"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/pipeline/internal/git"
)

func (r *resolver) addTerraform(spec Spec) {
	if spec.TerraformDir == "" {
		return
	}
	if !r.addModule(spec.TerraformDir, "terraform.dir") && !r.inSubmodule(spec.TerraformDir) {
		r.set.Missing = append(r.set.Missing, spec.TerraformDir)
	}
	for _, name := range spec.VarFiles {
		r.add(name, claim{tools: terraformTool, why: "terraform.var_files"})
	}
}

// addModule watches a module and those it calls, and reports whether it holds any configuration.
func (r *resolver) addModule(name, why string) bool {
	dir, ok := r.add(name, claim{tools: terraformTool, why: why})
	if configured, seen := r.modules[dir]; seen || !ok {
		return configured
	}
	r.modules[dir] = false
	for _, e := range r.tree.Under(dir) {
		if !isConfiguration(e.Path) || path.Dir(e.Path) != dir {
			continue
		}
		file, ok := r.file(e.Path)
		if !ok {
			continue
		}
		r.modules[dir] = true
		// A linked file takes its syntax and its folder from the link, not from the target.
		sources := &nativeSources
		if path.Ext(e.Path) == ".json" {
			sources = &jsonSources
		}
		for _, source := range r.extract(sources, file) {
			source = strings.ReplaceAll(source, `\`, "/")
			if strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") {
				r.addModule(path.Join(dir, source), "a module in "+e.Path)
			}
		}
	}
	return r.modules[dir]
}

func isConfiguration(name string) bool {
	extension := path.Ext(strings.TrimSuffix(name, ".json"))
	return (extension == ".tf" || extension == ".tofu") && !strings.HasPrefix(path.Base(name), ".")
}

var (
	nativeSources git.Extractor = func(name string, content []byte) []string {
		file, problems := hclsyntax.ParseConfig(content, name, hcl.InitialPos)
		return moduleSources(content, file, problems)
	}
	jsonSources git.Extractor = func(name string, content []byte) []string {
		file, problems := hcljson.Parse(content, name)
		return moduleSources(content, file, problems)
	}

	moduleBlocks    = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "module", LabelNames: []string{"name"}}}}
	sourceAttribute = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "source"}}}
	sourceLine      = regexp.MustCompile(`\bsource"?\s*[=:]\s*"([^"\n]*)"`)
)

// moduleSources returns the sources that are plain strings. Mistakes in the file are Terraform's to report.
func moduleSources(content []byte, file *hcl.File, problems hcl.Diagnostics) []string {
	var sources []string
	if problems.HasErrors() {
		// One open brace makes the parser drop every block after it. Watching too much is the safe side.
		for _, match := range sourceLine.FindAllSubmatch(content, -1) {
			sources = append(sources, string(match[1]))
		}
		return sources
	}
	modules, _, _ := file.Body.PartialContent(moduleBlocks)
	for _, block := range modules.Blocks {
		module, _, _ := block.Body.PartialContent(sourceAttribute)
		source, ok := module.Attributes["source"]
		if !ok {
			continue
		}
		if value, _ := source.Expr.Value(nil); value.IsKnown() && !value.IsNull() && value.Type() == cty.String {
			sources = append(sources, value.AsString())
		}
	}
	return sources
}
