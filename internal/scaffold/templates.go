package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
)

// fewestForTemplate leaves the usual dev, stg and prod as entries that a newcomer can read.
const fewestForTemplate = 4

var (
	placeholders = []string{"{name}", "{group}", "{top}"} // for the last folders of a path, from its end
	fitForValue  = regexp.MustCompile(`^[A-Za-z0-9](\.?[\w-])*$`)
)

// gather returns the entries, with one template in the place of each set of roots that differ only in their folders' names.
func gather(c *clone, all []Environment) []Environment {
	fitting := map[string][]Environment{} // by a pattern of folders
	for _, env := range all {
		for _, dir := range patternsOf(env) {
			fitting[dir] = append(fitting[dir], env)
		}
	}
	widestFirst := func(a, b string) int {
		return cmp.Or(
			cmp.Compare(len(fitting[b]), len(fitting[a])),
			cmp.Compare(strings.Count(a, "{"), strings.Count(b, "{")),
			cmp.Compare(a, b),
		)
	}
	dirs := slices.SortedFunc(maps.Keys(fitting), widestFirst)
	// Roots may differ only in that a few come after others, and keep their entries for that.
	unordered := func(dir string) []Environment {
		return slices.DeleteFunc(slices.Clone(fitting[dir]), func(env Environment) bool { return len(env.After) > 0 })
	}
	exact := gathering{clone: c, entries: slices.Clone(all), taken: map[string]bool{}}
	wide := gathering{clone: c, entries: slices.Clone(all), taken: map[string]bool{}}
	for _, dir := range dirs {
		exact.try(dir, fitting[dir], fitting[dir])
		wide.try(dir, fitting[dir], fitting[dir])
		wide.try(dir, fitting[dir], unordered(dir))
	}
	for _, dir := range dirs {
		exact.try(dir, fitting[dir], unordered(dir))
	}
	if len(wide.entries) < len(exact.entries) {
		return wide.entries
	}
	return exact.entries
}

// gathering is one way to choose the templates.
type gathering struct {
	clone   *clone
	entries []Environment
	taken   map[string]bool // the names of the templates, and of all that they match
}

// try adds a template for dir, which matches members, in the place of the entries of some of them.
func (g *gathering) try(dir string, members, replaced []Environment) {
	if len(replaced) < fewestForTemplate || slices.ContainsFunc(members, func(env Environment) bool { return g.taken[env.Name] }) {
		return
	}
	alike := slices.Clone(members)
	for i := range alike {
		if len(replaced) < len(members) {
			alike[i].After = nil
		}
	}
	template, fits := templateFor(dir, alike)
	if !fits || g.taken[template.Name] {
		return
	}
	if template.Except = g.clone.strangers(dir, members); len(template.Except) >= len(members) {
		return
	}
	g.taken[template.Name] = true
	for _, env := range members {
		g.taken[env.Name] = true
	}
	isReplaced := func(env Environment) bool {
		return slices.ContainsFunc(replaced, func(other Environment) bool { return other.Name == env.Name })
	}
	at := slices.IndexFunc(g.entries, isReplaced)
	g.entries = slices.Insert(slices.DeleteFunc(g.entries, isReplaced), at, template)
}

// patternsOf returns the root's folder with every choice of placeholders.
func patternsOf(env Environment) (patterns []string) {
	if env.Terraform == nil || env.Terraform.Dir == "." || strings.ContainsAny(env.Terraform.Dir, "{}*?[\\") {
		return nil
	}
	parts := strings.Split(env.Terraform.Dir, "/")
	for choice := 1; choice < 1<<min(len(parts), len(placeholders)); choice++ {
		pattern := slices.Clone(parts)
		for i, placeholder := range placeholders {
			if choice&(1<<i) != 0 {
				pattern[len(parts)-1-i] = placeholder
			}
		}
		if dir := strings.Join(pattern, "/"); dir != placeholders[0] { // which would take any folder at the top
			patterns = append(patterns, dir)
		}
	}
	return patterns
}

// templateFor returns the template that gives each of the members exactly, if there is one.
func templateFor(dir string, members []Environment) (template Environment, fits bool) {
	for i, env := range members {
		own, ok := generalise(env, dir)
		if !ok || i > 0 && !reflect.DeepEqual(own, template) {
			return template, false
		}
		template = own
	}
	template.Roots = len(members)
	return template, true
}

func generalise(env Environment, dir string) (template Environment, ok bool) {
	root := env.Terraform
	var values, back []string
	for i, part := range strings.Split(dir, "/") {
		if value := strings.Split(root.Dir, "/")[i]; value != part {
			if !fitForValue.MatchString(value) {
				return template, false
			}
			values = append(values, part, value)
			back = append(back, value, part)
		}
	}
	template = Environment{Name: label(dir), Terraform: &Root{Dir: dir, Tofu: root.Tofu}}
	for _, file := range root.VarFiles {
		template.Terraform.VarFiles = append(template.Terraform.VarFiles, strings.NewReplacer(back...).Replace(file))
	}
	for _, name := range env.After {
		template.After = append(template.After, inWords(name, back))
	}
	return template, env.Ansible == nil && root.Workspace == "" && strings.NewReplacer(values...).Replace(template.Name) == env.Name
}

// inWords replaces each of the pairs where it is whole words of a name.
func inWords(name string, pairs []string) string {
	name = "-" + name + "-"
	for pair := range slices.Chunk(pairs, 2) {
		name = strings.Replace(name, "-"+pair[0]+"-", "-"+pair[1]+"-", 1)
	}
	return name[1 : len(name)-1]
}

// strangers returns the folders that a template would take for roots, and that are modules, examples or the like.
func (c *clone) strangers(dir string, members []Environment) []string {
	found := map[string]bool{}
	for _, file := range c.files {
		if tfconfig.MakesRoot(file) {
			found[path.Dir(file)] = true
		}
	}
	for _, env := range members {
		delete(found, env.Terraform.Dir)
	}
	maps.DeleteFunc(found, func(folder string, _ bool) bool {
		return !slices.Contains(patternsOf(Environment{Terraform: &Root{Dir: folder}}), dir)
	})
	return slices.Sorted(maps.Keys(found))
}

func (e Environment) describeRoots() string {
	if e.Roots == 0 {
		return "root " + text(e.Terraform.Dir)
	}
	return fmt.Sprintf("%d roots at %s", e.Roots, e.Terraform.Dir)
}
