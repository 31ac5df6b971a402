package risk

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

// TestRulesNameWhatProvidersHave checks the rules for AWS. With PLANGATE_SCHEMAS, the name of a file that holds the
// output of `terraform providers schema -json`, it checks those for the providers in that file instead.
func TestRulesNameWhatProvidersHave(t *testing.T) {
	testtools.Slow(t)
	var schemas tfjson.ProviderSchemas
	if err := json.Unmarshal(providerSchemas(t), &schemas); err != nil {
		t.Fatal(err)
	}
	checked := 0
	for address, provider := range schemas.Schemas {
		ours := func(resource string) bool { return strings.HasPrefix(resource, filepath.Base(address)+"_") }
		for _, rule := range builtin() {
			for _, owner := range rule.With {
				if ours(owner) && provider.ResourceSchemas[owner] == nil {
					t.Errorf("%s: there is no %s", rule.Name, owner)
				}
			}
			for resource := range rule.Resources {
				if ours(resource) {
					checkPaths(t, &rule, resource, provider.ResourceSchemas[resource])
					checked++
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no rule is for these providers")
	}
}

func checkPaths(t *testing.T, rule *Rule, resource string, schema *tfjson.Schema) {
	t.Helper()
	if schema == nil {
		t.Errorf("%s: there is no %s", rule.Name, resource)
		return
	}
	has := func(path string) bool { return blockHas(schema.Block, path) }
	paths := rule.paths(resource)
	for _, path := range paths[:len(paths)-len(rule.Of)] {
		if !has(path) {
			t.Errorf("%s: %s has no %s", rule.Name, resource, path)
		}
	}
	if len(rule.Of) > 0 && !slices.ContainsFunc(rule.Of, has) {
		t.Errorf("%s: %s has none of %s", rule.Name, resource, rule.Of)
	}
}

func blockHas(block *tfjson.SchemaBlock, path string) bool {
	name, rest, _ := strings.Cut(path, ".")
	if nested := block.NestedBlocks[name]; nested != nil {
		return rest == "" || blockHas(nested.Block, rest)
	}
	attribute := block.Attributes[name]
	if attribute == nil || rest == "" {
		return attribute != nil
	}
	if nested := attribute.AttributeNestedType; nested != nil {
		return blockHas(&tfjson.SchemaBlock{Attributes: nested.Attributes}, rest)
	}
	if kind := attribute.AttributeType; kind.IsCollectionType() && kind.ElementType().IsObjectType() {
		return kind.ElementType().HasAttribute(rest)
	}
	// No schema describes the keys of a map, or the JSON inside a string.
	return attribute.AttributeType.IsMapType() || attribute.AttributeType == cty.String && slices.Contains([]string{"policy", "policy_data", "container_definitions"}, name)
}

func providerSchemas(t *testing.T) []byte {
	t.Helper()
	if file := os.Getenv("PLANGATE_SCHEMAS"); file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`provider "aws" {}`), 0o600); err != nil {
		t.Fatal(err)
	}
	terraform := func(args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), testtools.Program(t, "terraform"), args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
		cmd.Stderr = t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("terraform %s: %v", args, err)
		}
		return out
	}
	terraform("init", "-plugin-dir="+filepath.Join(testtools.Root(), ".tools", "plugins"))
	return terraform("providers", "schema", "-json")
}
