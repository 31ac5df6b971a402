// Package internal_test keeps the source tree to its layout.
package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/plangate/plangate/"

// mayImport says which parts of the project each part may import, tests aside. A part includes the folders below it.
// The stand-ins are reached only through the stage and the demo, and those only from cmd.
var mayImport = map[string][]string{
	"policy":             {},
	"internal/yamllimit": {},
	"internal/tfconfig":  {},
	"internal/config":    {"policy", "internal/yamllimit"},
	"internal/scaffold":  {"internal/config", "internal/yamllimit", "internal/tfconfig"},
	"internal/terminal":  {},
	"internal/checkup":   {},
	"internal/metrics":   {"policy"},
	"storage":            {"policy", "internal/config"},
	"pipeline":           {"policy", "internal/config", "internal/metrics", "storage", "internal/checkup", "internal/yamllimit", "internal/tfconfig"},
	"bot":                {"policy", "internal/config", "internal/metrics", "storage", "pipeline", "internal/checkup"},
	"internal/server":    {"policy", "internal/config", "internal/metrics", "storage", "pipeline", "bot"},
	"cmd":                {"policy", "internal/config", "storage", "pipeline", "bot", "internal/server", "internal/testbed/demo", "internal/terminal", "internal/checkup", "internal/scaffold"},

	"internal/testbed/fakeslack":  {},
	"internal/testbed/fakegithub": {},
	"internal/testbed/stage":      {"policy", "internal/config", "internal/server", "internal/testbed/fakeslack", "internal/testbed/fakegithub"},
	"internal/testbed/demo":       {"policy", "internal/config", "internal/testbed/stage", "internal/testbed/fakeslack", "internal/testbed/fakegithub", "internal/terminal"},
	"internal/testbed/histories":  {},
	"internal/testbed/scenario":   {},
	"internal/testbed/bench":      {},
	"internal/testbed/debian":     {},
	"internal/testbed/testtools":  {"internal/testbed/debian"},
}

// owners are the only parts that may import these libraries.
var owners = map[string]string{
	"github.com/riverqueue":     "storage",
	"github.com/prometheus":     "internal/metrics",
	"database/sql":              "storage",
	"github.com/slack-go/slack": "bot",
}

// mayNotImport keeps a package from parts that its own part may import.
var mayNotImport = map[string][]string{
	"pipeline/internal/runner": {"pipeline/internal/github", "pipeline/internal/source", "pipeline/internal/envtx"},
	"pipeline/internal/source": {"pipeline/internal/runner", "pipeline/internal/envtx"},
}

// pure is all that policy may import. None of it reaches the network or the disk.
var pure = []string{
	"bytes", "cmp", "crypto/sha256", "encoding", "errors", "fmt", "io", "iter", "maps", "math", "path", "reflect",
	"regexp", "slices", "sort", "strconv", "strings", "time", "unicode", "github.com/hashicorp/terraform-json",
	"github.com/go-json-experiment/json", "embed", "net/netip", "sync", "go.yaml.in/yaml/v3", "github.com/tidwall/gjson",
}

// impure are the exceptions within pure, and what in time reads the clock or the disk.
var impure = []string{
	"io/ioutil", "math/rand", "path/filepath",
	"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.AfterFunc", "time.Tick",
	"time.NewTimer", "time.NewTicker", "time.LoadLocation", "time.Local",
}

func within(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

func withinAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(name, folder) })
}

func partOf(name string) string {
	for part := range mayImport {
		if within(name, part) {
			return part
		}
	}
	return ""
}

// breaches returns how one file breaks the layout.
func breaches(name string, source []byte) ([]string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	part := partOf(name)
	if part == "" {
		return []string{"is in no part: add its folder to mayImport"}, nil
	}
	var found []string
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if !allowed(part, imported) || withinAny(strings.TrimPrefix(imported, module), mayNotImport[path.Dir(name)]) {
			found = append(found, "imports "+imported)
		}
	}
	if part == "policy" {
		for node := range ast.Preorder(file) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				if pkg, ok := selector.X.(*ast.Ident); ok && slices.Contains(impure, pkg.Name+"."+selector.Sel.Name) {
					found = append(found, "uses "+pkg.Name+"."+selector.Sel.Name)
				}
			}
		}
	}
	return found, nil
}

func allowed(part, imported string) bool {
	if ours, ok := strings.CutPrefix(imported, module); ok {
		return within(ours, part) || withinAny(ours, mayImport[part])
	}
	for library, owner := range owners {
		if within(imported, library) {
			return part == owner
		}
	}
	return part != "policy" || withinAny(imported, pure) && !withinAny(imported, impure)
}

func TestLayout(t *testing.T) {
	root, parts := os.DirFS(".."), map[string]bool{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		found, err := breaches(name, source)
		for _, breach := range found {
			t.Errorf("against the layout, %s %s", name, breach)
		}
		parts[partOf(name)] = true
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for part := range mayImport {
		if !parts[part] {
			t.Errorf("%s has no code: take it out of mayImport", part)
		}
	}
}

func TestLayoutCatches(t *testing.T) {
	for name, source := range map[string]string{
		"storage/upwards.go":               `import "` + module + `pipeline"`,
		"bot/stand_in.go":                  `import "` + module + `internal/testbed/fakeslack/blockkit"`,
		"pipeline/internal/git/q.go":       `import "github.com/riverqueue/river/rivertype"`,
		"pipeline/internal/runner/gate.go": `import "` + module + `pipeline/internal/envtx"`,
		"policy/disk.go":                   `import "os"`,
		"policy/walk.go":                   `import "path/filepath"`,
		"policy/clock.go":                  `import "time"; var now = time.Now`,
		"helpers/new.go":                   ``,
	} {
		if found, err := breaches(name, []byte("package p;"+source)); err != nil || len(found) != 1 {
			t.Errorf("%s: %q, %v", name, found, err)
		}
	}
}
