package terraform

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
)

// Apply applies a saved plan. After ErrStale nothing was applied; after any other error something may have been.
func (r Root) Apply(ctx context.Context, planFile string, log *os.File) error {
	args := []string{"apply", "-input=false", "-no-color", r.lockFlag()}
	// A plan does not keep ephemeral variables, and OpenTofu compares the others with what it is given now.
	// A Terraform that is too old for ephemeral variables refuses the flag.
	if r.isOpenTofu() || r.hasEphemeralVariables() {
		args = append(args, r.varFileFlags()...)
	}
	return r.run(ctx, "apply", append(args, planFile), log, log)
}

// hasEphemeralVariables ignores errors: these files were planned with, and Terraform names a variable that it lacks.
func (r Root) hasEphemeralVariables() bool {
	entries, _ := os.ReadDir(r.Dir)
	parser := hclparse.NewParser()
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		var file *hcl.File
		switch path := filepath.Join(r.Dir, entry.Name()); {
		case strings.HasSuffix(path, ".tf"):
			file, _ = parser.ParseHCLFile(path)
		case strings.HasSuffix(path, ".tf.json"):
			file, _ = parser.ParseJSONFile(path)
		}
		return file != nil && declaresEphemeral(file.Body)
	})
}

func declaresEphemeral(file hcl.Body) bool {
	content, _, _ := file.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "variable", LabelNames: []string{"name"}}}})
	return slices.ContainsFunc(content.Blocks, func(variable *hcl.Block) bool {
		content, _, _ := variable.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "ephemeral"}}})
		return len(content.Attributes) > 0
	})
}
