package terraform

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/zclconf/go-cty/cty"
)

// ReadBackend reads from the root's files which backend Init would choose, and runs nothing. It returns
// ErrStateInWorkspace where Init would, for jobs that work in the folder home, which need not exist yet.
// Any other error means that only Init can tell.
func (r Root) ReadBackend(home string) (Backend, error) {
	backend := Backend{Settings: map[string]string{}}
	block, err := r.backendBlock()
	if err != nil {
		return backend, err
	}
	if block == nil {
		return backend, r.checkOutlivesCheckout(backend)
	}
	backend.Type = slices.Concat(block.Labels, []string{block.Type})[0] // a cloud block has no label
	keys := []string{"workspace_dir", "workspace_key_prefix"}
	for _, setting := range addressSettings {
		keys = append(keys, setting.key)
	}
	for _, key := range keys {
		value, err := r.backendSetting(block, key)
		if err != nil {
			return Backend{}, err
		}
		if inside, err := filepath.Rel(home, value); err != nil || !filepath.IsLocal(inside) {
			backend.Settings[key] = value
		}
	}
	if _, err := os.Stat(home); err == nil {
		r.Checkout = home // links into it can be followed
	}
	return backend, r.checkOutlivesCheckout(backend)
}

var (
	terraformBlocks = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "terraform"}}}
	backendBlocks   = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}}}
)

// backendBlock returns the block that wins, or nil.
func (r Root) backendBlock() (winner *hcl.Block, err error) {
	names, err := r.configurationFiles()
	if err != nil {
		return nil, err
	}
	parser := hclparse.NewParser()
	for _, name := range names {
		parse := parser.ParseHCLFile
		if filepath.Ext(name) == ".json" {
			parse = parser.ParseJSONFile
		}
		file, problems := parse(filepath.Join(r.Dir, name))
		if problems.HasErrors() {
			return nil, fmt.Errorf("%s cannot be parsed", name)
		}
		top, _, _ := file.Body.PartialContent(terraformBlocks)
		for _, block := range top.Blocks {
			if inner, _, _ := block.Body.PartialContent(backendBlocks); len(inner.Blocks) > 0 {
				winner = inner.Blocks[0]
			}
		}
	}
	return winner, nil
}

// configurationFiles are in the order in which the engine reads them: overrides last.
func (r Root) configurationFiles() ([]string, error) {
	entries, err := os.ReadDir(r.Dir)
	var primary, overrides []string
	for _, entry := range entries {
		name := entry.Name()
		native := strings.TrimSuffix(name, ".json")
		extension := filepath.Ext(native)
		stem := strings.TrimSuffix(native, extension)
		_, noTwin := os.Stat(filepath.Join(r.Dir, stem+".tofu"+name[len(native):]))
		read := extension == ".tf"
		if r.isOpenTofu() {
			read = extension == ".tofu" || read && noTwin != nil
		}
		switch {
		case !read || entry.IsDir() || name[0] == '.':
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return append(primary, overrides...), err
}

func (r Root) backendSetting(block *hcl.Block, key string) (string, error) {
	if value, given := r.BackendConfig[key]; given && strings.Contains(value, "${") {
		return "", fmt.Errorf("backend_config's %s is not known here", key)
	} else if given {
		return value, nil
	}
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: key}}})
	attribute := content.Attributes[key]
	if attribute == nil {
		return "", nil
	}
	// Given a context, even an empty one, JSON's strings are read as templates too.
	switch value, problems := attribute.Expr.Value(&hcl.EvalContext{}); {
	case problems.HasErrors() || !value.IsNull() && value.Type() != cty.String:
		return "", fmt.Errorf("the backend's %s is no plain string", key)
	case value.IsNull():
		return "", nil
	default:
		return value.AsString(), nil
	}
}
