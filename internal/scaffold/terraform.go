package scaffold

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
)

// Root is a Terraform root, with the variables of one environment.
type Root struct {
	Dir       string
	Tofu      bool
	Workspace string
	VarFiles  []string

	label        string
	feedsAnsible bool     // its code speaks of Ansible or of an inventory
	needs        []string // the folders of the units that it depends on
}

func (d *Draft) findRoots(c *clone) []Root {
	modules := readModules(c)
	for _, file := range c.files {
		if dir, ok := nearest(modules, file); ok && needsNaming(relative(dir, file)) && !c.aside(path.Dir(file)) {
			modules[dir].varFiles = append(modules[dir].varFiles, relative(dir, file))
		}
	}
	shared := sharedModules(c, modules)
	roots := findUnits(c, modules)
	for dir, m := range modules { // Terragrunt gives its modules their backend
		isUnit := c.has(path.Join(dir, tfconfig.UnitFile)) || c.has(path.Join(dir, tfconfig.JSONUnitFile))
		if len(roots) > 0 && (m.backend == "" || m.partial) || isUnit {
			shared[dir] = true
		}
	}
	advised := map[string][]string{} // the roots, by what they need
	for _, dir := range slices.Sorted(maps.Keys(modules)) {
		if m := modules[dir]; !shared[dir] && !c.aside(dir) {
			advice := m.backendAdvice()
			advised[advice] = append(advised[advice], dir)
			root := Root{Dir: dir, Tofu: m.tofu, feedsAnsible: m.feedsAnsible, label: label(dir)}
			roots = append(roots, d.splitByVarFiles(root, m.varFiles)...)
		}
	}
	delete(advised, "")
	for _, advice := range slices.Sorted(maps.Keys(advised)) {
		d.warn("In %s, %s", few(advised[advice]), advice)
	}
	return roots
}

// sharedModules returns the folders that are there for others to use. A root that a test calls is still a root.
func sharedModules(c *clone, modules map[string]*module) map[string]bool {
	shared := map[string]bool{}
	for dir, m := range modules {
		if m.backend == "" && below(dir, "modules", "module", "_modules", "wrappers", "wrapper", "roles") {
			shared[dir] = true
		}
		for _, used := range m.uses {
			if other := modules[used]; other != nil && (other.backend == "" || !c.aside(dir)) {
				shared[used] = true
			}
		}
		for _, linked := range m.links {
			if linked != dir && stageOf(linked) == noStage && !c.aside(dir) {
				shared[linked] = true
			}
		}
	}
	return shared
}

// backendAdvice is empty for a backend that needs nothing.
func (m *module) backendAdvice() string {
	const lost = "so plangate will not plan it: the state would live in a workspace that is rebuilt for every job."
	switch {
	case m.backend == "":
		return "the root has no backend, " + lost + " Give it a remote backend, or a local one with an absolute path."
	case m.backend == "local" && !path.IsAbs(m.statePath):
		return "the root has a local backend with no absolute path, " + lost + " Give one under terraform.backend_config."
	case m.backend == "cloud", m.backend == "remote":
		return "the root uses HCP Terraform or the like, where a run can be confirmed outside the gate. " +
			"Set its workspace's execution mode to Local, and set terraform.workspace unless the root names one."
	case m.partial:
		return "the root leaves its " + text(m.backend) + " backend empty. Give the settings under terraform.backend_config, or as variables under secrets."
	default:
		return ""
	}
}

var (
	varFile      = regexp.MustCompile(`\.tfvars(\.json)?$`)
	loadedAnyway = regexp.MustCompile(`^(terraform|[^/]*\.auto)\.tfvars(\.json)?$`)
)

// needsNaming reports whether a file holds variables that Terraform would not read by itself.
func needsNaming(file string) bool {
	return varFile.MatchString(file) && !loadedAnyway.MatchString(file) && !hasWord(file, "backend", "example", "sample", "template")
}

// splitByVarFiles makes an environment for each stage that a root has variables for.
func (d *Draft) splitByVarFiles(root Root, files []string) []Root {
	var unclear []string
	byStage := map[string][]string{}
	own := stageOf(root.Dir)
	for _, file := range files {
		s := stageOf(file)
		switch {
		case s == own && s != noStage, s == noStage && (forAll(file) || len(files) == 1):
			root.VarFiles = append(root.VarFiles, file)
		case s != noStage && own == noStage:
			// The part of the path that names the stage: env/prod.tfvars, prod-eu/main.tfvars.
			parts := strings.Split(varFile.ReplaceAllString(file, ""), "/")
			name := parts[slices.IndexFunc(parts, func(part string) bool { return stageOf(part) != noStage })]
			name = label(strings.ReplaceAll(name, ".", "/"))
			byStage[name] = append(byStage[name], file)
		default:
			unclear = append(unclear, file)
		}
	}
	if len(unclear) > 0 {
		d.warn("The root %s also has %s. Add those that it needs to terraform.var_files.", text(root.Dir), list(unclear))
	}
	if len(byStage) == 0 {
		return []Root{root}
	}
	var roots []Root
	for _, name := range slices.Sorted(maps.Keys(byStage)) {
		one := root
		one.label = label(root.Dir + "/" + name)
		one.VarFiles = slices.Concat(root.VarFiles, byStage[name])
		if len(byStage) > 1 {
			one.Workspace = asName(name)
		}
		roots = append(roots, one)
	}
	if len(roots) > 1 {
		d.warn("The root %s serves several environments, which must not share a state, so each is given a Terraform workspace. "+
			"Check the names; if you use -backend-config instead, replace workspace with backend_config.", text(root.Dir))
	}
	return roots
}
