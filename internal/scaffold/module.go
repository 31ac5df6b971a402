package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
)

// module is a folder of Terraform files, which may be a root.
type module struct {
	backend      string   // its type, or cloud
	partial      bool     // the backend's block is empty
	statePath    string   // a local backend's
	uses         []string // the folders that it calls as modules
	links        []string // the folders that its files link to
	tofu         bool
	feedsAnsible bool
	varFiles     []string // from the module's folder
}

var speaksOfAnsible = regexp.MustCompile(`(?i)ansible|inventory|playbook`)

// readModules returns every module of the clone, by folder. Mistakes in a file are Terraform's to report.
func readModules(c *clone) map[string]*module {
	modules := map[string]*module{}
	for _, file := range c.files {
		if !tfconfig.IsFile(file) {
			continue
		}
		dir := path.Dir(file)
		if modules[dir] == nil {
			modules[dir] = &module{tofu: c.pinsTofu(dir)}
		}
		m := modules[dir]
		m.tofu = m.tofu || tfconfig.IsTofuFile(file)
		m.feedsAnsible = m.feedsAnsible || speaksOfAnsible.MatchString(path.Base(file)+" "+c.read(file))
		if target, err := c.root.Readlink(file); err == nil {
			m.links = append(m.links, path.Dir(path.Join(dir, target)))
		}
		parsed, _ := tfconfig.Parse(file, []byte(c.read(file)))
		m.read(parsed, dir)
	}
	return modules
}

var (
	tofuPin      = regexp.MustCompile(`(?m)^\s*["']?(\S+[:/])?(open)?tofu\b`)
	terraformPin = regexp.MustCompile(`(?m)^\s*["']?(\S+[:/])?terraform["'\s=]`)
)

// pinsTofu goes by the lock file, and then by the nearest version file that pins one engine.
func (c *clone) pinsTofu(dir string) bool {
	if strings.Contains(c.read(path.Join(dir, ".terraform.lock.hcl")), "registry.opentofu.org/") {
		return true
	}
	for _, file := range slices.DeleteFunc(tfconfig.VersionFiles(dir), func(file string) bool { return !c.has(file) }) {
		tofu := path.Base(file) == ".opentofu-version" || tofuPin.MatchString(c.read(file))
		terraform := path.Base(file) == ".terraform-version" || terraformPin.MatchString(c.read(file))
		if tofu != terraform {
			return tofu
		}
	}
	return false
}

func (m *module) read(file *tfconfig.Block, dir string) {
	for _, call := range file.OfKind("module") {
		if source, _ := call.Text("source"); strings.HasPrefix(source, ".") {
			m.uses = append(m.uses, path.Join(dir, source))
		}
	}
	if block, backendType := file.Backend(); block != nil {
		m.backend = backendType
		m.partial = block.Kind == "backend" && len(block.Arguments) == 0
		m.statePath, _ = block.Text("path")
	}
}
