package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/explain"
)

// module is one call of a module, or the root.
type module struct {
	*tfconfig.Block

	prefix string // of the addresses in it, such as "module.a."
	dir    string
	// given reports whether the caller gives a variable a value other than null, and whether it names the variable at all.
	given func(variable string) (hasValue, named bool)
}

// explain reads a plan's JSON once more from its start, beside the code.
func (r Root) explain(ctx context.Context, plan *policy.Plan, text io.Reader) error {
	file, rewinds := text.(io.Seeker)
	if !rewinds {
		return errors.New("the plan's JSON cannot be read twice")
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return explain.Plan(plan, text, r.code(ctx))
}

// code reads what a plan's JSON leaves out of the configuration. What cannot be read is Terraform's to report.
func (r Root) code(ctx context.Context) explain.Code {
	code := explain.Code{
		Provisioners: map[string][]policy.Provisioner{}, Inventory: r.Inventory,
		Arguments: policy.Arguments{}, SettledArguments: r.SettledArguments, Computed: r.computed(ctx),
	}
	for _, m := range r.modules() {
		code.Links = append(code.Links, m.links()...)
		m.addProvisioners(code.Provisioners, r.Mask)
		m.addArguments(code.Arguments)
	}
	return code
}

// manifestEntry is a module that init has found or downloaded.
type manifestEntry struct {
	Key string // the names of the calls that lead to it, such as "a.b"
	Dir string
}

func (r Root) manifest() []manifestEntry {
	var manifest struct{ Modules []manifestEntry }
	_ = json.Unmarshal(readRegular(filepath.Join(r.WorkDir(), ".terraform", "modules", "modules.json")), &manifest) // there may be none
	return manifest.Modules
}

// modules returns the root, and each module that it calls, however deep.
func (r Root) modules() []*module {
	dirs := map[string]string{}
	for _, entry := range r.manifest() {
		dirs[entry.Key] = entry.Dir
	}
	parsed := map[string]*tfconfig.Block{}
	var all []*module
	var visit func(key string, m *module)
	visit = func(key string, m *module) {
		if parsed[m.dir] == nil {
			parsed[m.dir], _ = tfconfig.Read(m.dir, r.isOpenTofu())
		}
		m.Block = parsed[m.dir]
		all = append(all, m)
		for _, call := range m.OfKind("module") {
			name := strings.Join(call.Labels, "")
			inner := strings.TrimPrefix(key+"."+name, ".")
			if dir := dirs[inner]; dir != "" && inner != key {
				delete(dirs, inner) // an override file may name the call again
				if !filepath.IsAbs(dir) {
					dir = filepath.Join(r.WorkDir(), dir)
				}
				visit(inner, &module{prefix: m.prefix + "module." + name + ".", dir: dir, given: m.gives(name)})
			}
		}
	}
	variables := r.givenVariables()
	visit("", &module{dir: r.WorkDir(), given: func(name string) (bool, bool) {
		return len(variables[name]) > 0, len(variables[name]) > 0
	}})
	return all
}
