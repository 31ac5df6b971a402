package scaffold

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/plangate/plangate/internal/yamllimit"
)

// Play is a playbook, with the inventory of one environment.
type Play struct {
	Dir       string
	Playbook  string
	Inventory []string

	label string
}

// project is a folder that ansible-playbook runs in. Its files are named from there.
type project struct {
	dir         string
	playbooks   []string
	inventories []string
}

func (d *Draft) findPlays(c *clone) []Play {
	var playbooks, others []string
	imported := map[string]bool{}
	for _, file := range c.files {
		dir := path.Dir(file)
		if c.aside(dir) || below(dir, "roles", "collections", "templates", "files", "vars", "group_vars", "host_vars") {
			continue
		}
		imports, isPlaybook := readPlaybook(c, file)
		if !isPlaybook {
			others = append(others, file)
			continue
		}
		playbooks = append(playbooks, file)
		for _, other := range imports {
			imported[path.Join(dir, other)] = true
		}
	}
	// site.yml is what people run, even if a longer playbook starts with it.
	projects := groupPlaybooks(c, slices.DeleteFunc(playbooks, func(file string) bool { return imported[file] && stem(file) != "site" }))
	assignInventories(c, others, projects)
	var plays []Play
	for _, dir := range slices.Sorted(maps.Keys(projects)) {
		plays = append(plays, d.playsOf(c, projects[dir])...)
	}
	return plays
}

// readPlaybook tells a playbook from other YAML: it is a list, with an entry that names hosts or another playbook.
func readPlaybook(c *clone, file string) (imports []string, ok bool) {
	if extension := path.Ext(file); extension != ".yml" && extension != ".yaml" {
		return nil, false
	}
	content := c.read(file)
	if !strings.Contains(content, "hosts") && !strings.Contains(content, "import_playbook") {
		return nil, false
	}
	if yamllimit.Check(content) != nil {
		return nil, stem(file) == "site"
	}
	parsed, err := parser.ParseBytes([]byte(content), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		// Ansible's parser is more lenient than this one, and has the last word.
		return nil, stem(file) == "site"
	}
	for _, pair := range keysOfEntries(parsed) {
		switch strings.TrimPrefix(pair.Key.GetToken().Value, "ansible.builtin.") {
		case "hosts":
			ok = true
		case "import_playbook":
			imports = append(imports, pair.Value.GetToken().Value)
			ok = true
		}
	}
	return imports, ok
}

// keysOfEntries returns the keys of the mappings in a file that is a list.
func keysOfEntries(file *ast.File) []*ast.MappingValueNode {
	var pairs []*ast.MappingValueNode
	for _, document := range file.Docs {
		if entries, ok := document.Body.(*ast.SequenceNode); ok {
			for _, entry := range entries.Values {
				if mapping, ok := entry.(*ast.MappingNode); ok {
					pairs = append(pairs, mapping.Values...)
				}
			}
		}
	}
	return pairs
}

func groupPlaybooks(c *clone, playbooks []string) map[string]*project {
	projects := map[string]*project{}
	for _, file := range playbooks {
		dir := workingFolder(c, file)
		if projects[dir] == nil {
			projects[dir] = &project{dir: dir}
		}
		projects[dir].playbooks = append(projects[dir].playbooks, relative(dir, file))
	}
	return projects
}

// workingFolder is the nearest with an ansible.cfg, since Ansible reads only the one in the folder where it runs.
// Without any, it is the playbook's own, or the one that holds playbooks/.
func workingFolder(c *clone, playbook string) string {
	fallback := path.Dir(playbook)
	for dir := fallback; ; dir = path.Dir(dir) {
		switch {
		case c.has(path.Join(dir, "ansible.cfg")):
			return dir
		case dir == ".":
			return fallback
		case path.Base(dir) == "playbooks":
			fallback = path.Dir(dir)
		}
	}
}

func (d *Draft) playsOf(c *clone, p *project) []Play {
	plays := d.splitByInventory(c, p)
	var chosen []string
	guessed := false
	for i := range plays {
		plays[i].Playbook = p.mainPlaybook(stageOf(plays[i].label))
		chosen = append(chosen, plays[i].Playbook)
		guessed = guessed || stem(plays[i].Playbook) != "site"
	}
	if others := without(p.playbooks, chosen); guessed && len(others) > 0 {
		d.warn("The folder %s has no site.yml. Check ansible.playbook, which also takes a list: there is also %s.", text(p.dir), few(others))
	}
	return plays
}

// mainPlaybook chooses by name, and last of all one that is for another stage or takes things down.
func (p *project) mainPlaybook(s stage) string {
	rank := func(file string) int {
		own := stageOf(file)
		switch {
		case own != noStage && own != s, hasWord(file, "destroy", "teardown", "delete", "remove", "uninstall", "reset", "reboot"):
			return 4
		case stem(file) == "site":
			return 0
		case own != noStage:
			return 1
		case slices.Contains([]string{"main", "playbook", "deploy"}, stem(file)):
			return 2
		default:
			return 3
		}
	}
	return slices.MinFunc(p.playbooks, func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), strings.Count(a, "/")-strings.Count(b, "/"))
	})
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(one string) bool { return slices.Contains(some, one) })
}
