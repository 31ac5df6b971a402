package watch

import (
	"path"
	"strings"
)

func (a *ansible) addInventory(name string, c reason) {
	actual, inside := a.add(name, c)
	if !inside {
		a.unread = true
		return
	}
	dir := name
	if entries := a.tree.Under(actual); len(entries) == 0 || entries[0].Path == actual {
		dir = path.Dir(name)
	}
	a.inventoryDirs = appendNew(a.inventoryDirs, dir)
	a.addVariablesIn(dir, reason{tools: ansibleTool, what: "beside " + name})
	for _, file := range a.filesUnder(name) {
		below := "/" + strings.TrimPrefix(file, name)
		if !strings.Contains(below, "/group_vars/") && !strings.Contains(below, "/host_vars/") {
			a.readInventory(file)
		}
	}
}

func (a *ansible) readInventory(name string) {
	content, _ := a.text(name)
	e, _ := a.file(name)
	root := parsed(a.resolver, &yamlFile, e).root
	switch {
	case e.Size > maxCodeSize, strings.HasPrefix(content, "#!"), root.field("plugin") != nil, root != nil && root.encrypted:
		a.unread = true
		a.readScript(a.dir, name, ansibleTool)
		if root.field("plugin") != nil {
			root.eachText(func(n *node) { a.mention(a.dir, n.text, byAnsible("an inventory plugin", n.place), inValue) })
		}
	case root != nil && root.isMap:
		a.readGroups(root)
	default:
		a.readINI(name, content)
	}
}

func (a *ansible) readGroups(groups *node) {
	if !a.descend() {
		return
	}
	defer a.ascend()
	for _, group := range groups.allFields() {
		a.define(group.value.field("vars"), a.outermost())
		for _, host := range group.value.field("hosts").allFields() {
			a.define(host.value, a.outermost())
		}
		a.readGroups(group.value.field("children"))
	}
}

func (a *ansible) readINI(name, content string) {
	ofGroup := false
	for i, line := range strings.Split(content, "\n") {
		line = strings.TrimSpace(line)
		key, text, assigns := strings.Cut(line, "=")
		switch {
		case strings.HasPrefix(line, "["):
			ofGroup = strings.Contains(line, ":vars]")
		case !assigns || line[0] == '#' || line[0] == ';':
		default:
			if ofGroup {
				line = strings.TrimSpace(key) + `="` + unquote(text) + `"`
			}
			a.define(a.split(&node{isText: true, text: line, place: place{file: name, line: i + 1}}), a.outermost())
		}
	}
}
