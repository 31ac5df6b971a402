package scaffold

import (
	"path"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// module is a folder of Terraform files, which may be a root.
type module struct {
	backend   string   // its type, or cloud
	partial   bool     // the backend's block is empty
	statePath string   // a local backend's
	uses      []string // the folders that it calls as modules
	links     []string // the folders that its files link to
	tofu      bool
	varFiles  []string // from the module's folder
}

var (
	configurationFile = regexp.MustCompile(`(?:^|/)[^./][^/]*\.(tf|tofu)(\.json)?$`)

	topBlocks = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "terraform"}, {Type: "module", LabelNames: []string{"name"}}}}
	backends  = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "cloud"}, {Type: "backend", LabelNames: []string{"type"}}}}
)

// readModules returns every module of the clone, by folder. Mistakes in a file are Terraform's to report.
func readModules(c *clone) map[string]*module {
	modules := map[string]*module{}
	for _, file := range c.files {
		kind, dir := configurationFile.FindStringSubmatch(file), path.Dir(file)
		if kind == nil {
			continue
		}
		if modules[dir] == nil {
			modules[dir] = &module{tofu: c.has(".opentofu-version") || c.has(path.Join(dir, ".opentofu-version")) ||
				strings.Contains(c.read(path.Join(dir, ".terraform.lock.hcl")), "registry.opentofu.org/")}
		}
		m := modules[dir]
		m.tofu = m.tofu || kind[1] == "tofu"
		if target, err := c.root.Readlink(file); err == nil {
			m.links = append(m.links, path.Dir(path.Join(dir, target)))
		}
		var parsed *hcl.File
		if content := []byte(c.read(file)); kind[2] == ".json" {
			parsed, _ = hcljson.Parse(content, file)
		} else {
			parsed, _ = hclsyntax.ParseConfig(content, file, hcl.InitialPos)
		}
		m.read(parsed.Body, dir)
	}
	return modules
}

func (m *module) read(file hcl.Body, dir string) {
	top, _, _ := file.PartialContent(topBlocks)
	for _, call := range top.Blocks.OfType("module") {
		if source := literal(call.Body, "source"); strings.HasPrefix(source, ".") {
			m.uses = append(m.uses, path.Join(dir, source))
		}
	}
	for _, settings := range top.Blocks.OfType("terraform") {
		content, _, _ := settings.Body.PartialContent(backends)
		for _, block := range content.Blocks {
			if m.backend = block.Type; len(block.Labels) > 0 {
				attributes, _ := block.Body.JustAttributes()
				m.backend, m.partial, m.statePath = block.Labels[0], len(attributes) == 0, literal(block.Body, "path")
			}
		}
	}
}

// literal returns an attribute that is a plain string.
func literal(body hcl.Body, name string) string {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	if attribute, ok := content.Attributes[name]; ok {
		if value, _ := attribute.Expr.Value(nil); value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
			return value.AsString()
		}
	}
	return ""
}
