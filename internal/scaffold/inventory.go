package scaffold

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	inventoryFolder    = regexp.MustCompile(`^(?:.*/)?inventor(?:y|ies)/[^/]+`)
	inventoryExtension = regexp.MustCompile(`\.(ini|ya?ml|json|toml|py|sh)$`)
	inventoryWords     = regexp.MustCompile(`(^|[-_.])(hosts|inventory|aws_ec2|azure_rm|gcp|hcloud)([-_.]|$)`)
	hostGroups         = regexp.MustCompile(`(?m)^\[[\w:-]+\]\s*$|^\s+(hosts|children):|^plugin:|\bansible_host\b`)
	kubernetes         = regexp.MustCompile(`(?m)^(apiVersion|ingress):`)
	namedInConfig      = regexp.MustCompile(`(?m)^inventory\s*[=:]`)
)

// inventoryOf returns the inventory that a file is, or is a part of.
func inventoryOf(c *clone, file string) (string, bool) {
	name := inventoryExtension.ReplaceAllString(path.Base(file), "")
	// hosts.prod and prod.aws_ec2.yml are inventories; hosts.tftpl and inventory.tf only make one.
	suffix := path.Ext(name)
	otherKind := suffix != "" && stageOf(suffix) == noStage && !inventoryWords.MatchString(suffix)
	isSample := hasWord(path.Base(path.Dir(file))+" "+name, "example", "sample")
	if otherKind || name == "" || name[0] == '.' || hasWord(name, "readme") || isSample {
		return "", false
	}
	if entry := inventoryFolder.FindString(file); entry != "" {
		return entry, true
	}
	if name == "hosts" || name == "inventory" {
		return file, true
	}
	switch {
	case hasWord(name, "inventory") && strings.HasPrefix(c.read(file), "#!"):
		return file, true
	case inventoryWords.MatchString(name), stageOf(name) != noStage && identify(name).rest == "":
		content := c.read(file)
		return file, hostGroups.MatchString(content) && !kubernetes.MatchString(content)
	default:
		return "", false
	}
}

// assignInventories gives each to the project that it is in or, where there is only one, to that.
func assignInventories(c *clone, files []string, projects map[string]*project) {
	for _, file := range files {
		dir, inside := nearest(projects, file)
		if !inside && len(projects) != 1 {
			continue
		} else if !inside {
			dir = slices.Collect(maps.Keys(projects))[0]
		}
		p := projects[dir]
		found, ok := inventoryOf(c, file)
		if ok && !slices.Contains(p.inventories, relative(dir, found)) {
			p.inventories = append(p.inventories, relative(dir, found))
		}
	}
}

// inventoryLabel returns the environment that an inventory is for, or nothing if its name does not say.
func inventoryLabel(inventory string, isFolder bool) string {
	dir, name := path.Split(inventory)
	if !isFolder {
		name = strings.Trim(inventoryWords.ReplaceAllString(inventoryExtension.ReplaceAllString(name, ""), "-"), "-")
	}
	if stageOf(dir+name) == noStage && (forAll(name) || !isFolder && path.Base(dir) != "inventories") {
		return ""
	}
	return label(dir + name)
}

// splitByInventory makes an environment for each that a project has an inventory for.
func (d *Draft) splitByInventory(c *clone, p *project) []Play {
	byLabel := map[string][]string{}
	for _, inventory := range p.inventories {
		name := inventoryLabel(inventory, c.folders[path.Join(p.dir, inventory)])
		byLabel[name] = append(byLabel[name], inventory)
	}
	plain := byLabel[""]
	delete(byLabel, "")
	var plays []Play
	for _, name := range slices.Sorted(maps.Keys(byLabel)) {
		plays = append(plays, Play{Dir: p.dir, Inventory: byLabel[name], label: label(p.dir + "/" + name)})
	}
	if plays == nil {
		plays = []Play{{Dir: p.dir, label: label(p.dir)}}
		switch {
		case namedInConfig.MatchString(c.read(path.Join(p.dir, "ansible.cfg"))):
			return plays
		case len(plain) == 0:
			d.warn("Found no inventory for the playbook in %s. Set ansible.inventory, or inventory_from_output for hosts that Terraform makes.", text(p.dir))
		case path.Base(path.Dir(plain[0])) == "inventory":
			plays[0].Inventory = []string{path.Dir(plain[0])}
			return plays
		default:
			plays[0].Inventory = plain[:1]
			plain = plain[1:]
		}
	}
	if len(plain) > 0 {
		d.warn("The folder %s also has %s. Add those that it needs to ansible.inventory.", text(p.dir), list(plain))
	}
	return plays
}
