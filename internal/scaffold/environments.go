package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Environment is a root, a playbook or both.
type Environment struct {
	Name      string
	After     []string
	Terraform *Root
	Ansible   *Play
	Roots     int // for a template: how many it stands for
	Except    []string

	id identity
}

// arrange makes environments, each stage after those before it.
func (d *Draft) arrange(roots []Root, plays []Play) []Environment {
	var all []Environment
	for i, root := range roots {
		all = append(all, Environment{Name: root.label, Terraform: &roots[i], id: identify(root.label)})
	}
	for i, play := range plays {
		if k := partner(play, roots, plays); k >= 0 && all[k].Ansible == nil {
			all[k].Name = cmp.Or(all[k].Name, play.label)
			all[k].Ansible = &plays[i]
			continue
		}
		alone := Environment{Name: play.label, Ansible: &plays[i], id: identify(play.label)}
		if len(roots) > 0 {
			alone.Name += "-ansible"
			alone.id.rest += " ansible"
		}
		all = append(all, alone)
	}
	slices.SortStableFunc(all, func(a, b Environment) int { return cmp.Compare(a.id.stage, b.id.stage) })
	giveNames(all)
	for i, env := range all {
		// A run waits only for those that are listed, so prod lists dev as well as stg.
		for _, first := range all[:i] {
			if first.id.rest == env.id.rest && first.id.stage != noStage && first.id.stage < env.id.stage && !first.dependsOn(env) {
				all[i].After = append(all[i].After, first.Name)
			}
		}
		if env.Terraform == nil && len(roots) > 0 {
			d.warn("The names do not say which root goes with the playbook of %s. If one does, move the ansible key there.", env.Name)
		}
	}
	return all
}

// partner returns the index of the root that a playbook evidently configures, or -1.
func partner(play Play, roots []Root, plays []Play) int {
	id := identify(play.label)
	if len(roots) == 1 && len(plays) == 1 && roots[0].feedsAnsible && (id.stage == noStage || stageOf(roots[0].label) == noStage) {
		return 0
	}
	if i := onlyOne(roots, func(r Root) bool { return identify(r.label) == id && (id != identity{} || r.feedsAnsible) }); i >= 0 {
		return i
	}
	if id.stage == noStage || onlyOne(plays, func(p Play) bool { return stageOf(p.label) == id.stage }) < 0 {
		return -1
	}
	// prod-eu and prod-us share a stage, and are not the same.
	return onlyOne(roots, func(r Root) bool {
		other := identify(r.label)
		return other.stage == id.stage && (other.rest == "" || id.rest == "")
	})
}

// onlyOne returns the index of the one that matches, or -1 if none or several do.
func onlyOne[T any](all []T, matches func(T) bool) int {
	if i := slices.IndexFunc(all, matches); i >= 0 && !slices.ContainsFunc(all[i+1:], matches) {
		return i
	}
	return -1
}

var unfitForName = regexp.MustCompile(`[^\w.]+`)

// asName makes text into a name that the configuration takes, with room for a number.
func asName(text string) string {
	name := strings.Trim(unfitForName.ReplaceAllString(text, "-"), "-_.")
	return cmp.Or(name[:min(len(name), 58)], "infra")
}

// giveNames keeps names apart even where case is ignored, as each is a folder.
func giveNames(all []Environment) {
	taken := map[string]bool{}
	for i := range all {
		base := asName(all[i].Name)
		all[i].Name = base
		for n := 2; taken[strings.ToLower(all[i].Name)]; n++ {
			all[i].Name = fmt.Sprintf("%s-%d", base, n)
		}
		taken[strings.ToLower(all[i].Name)] = true
	}
}
