package watch

import (
	"path"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
	"github.com/plangate/plangate/pipeline/internal/git"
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

var iniFile git.Extractor[*node] = func(name string, content []byte) *node {
	return ansiblefile.ParseInventory(name, string(content))
}

func (a *ansible) readInventory(name string) {
	content, _ := a.text(name)
	e, _ := a.file(name)
	root := parsed(a.resolver, &yamlFile, e).root
	switch {
	case e.Size > maxCodeSize, strings.HasPrefix(content, "#!"), root.Field("plugin") != nil, root != nil && root.Encrypted:
		a.unread = true
		a.readScript(a.dir, name, ansibleTool)
		if root.Field("plugin") != nil {
			root.EachText(func(n *node) { a.mention(a.dir, n.Text, byAnsible("an inventory plugin", placeOfNode(n)), inValue) })
		}
	case root != nil && root.IsMap:
		a.readGroups(root)
	default:
		a.define(parsed(a.resolver, &iniFile, e), a.outermost())
	}
}

func (a *ansible) readGroups(groups *node) {
	if !a.descend() {
		return
	}
	defer a.ascend()
	for _, group := range groups.AllFields() {
		a.define(group.Value.Field("vars"), a.outermost())
		for _, host := range group.Value.Field("hosts").AllFields() {
			a.define(host.Value, a.outermost())
		}
		a.readGroups(group.Value.Field("children"))
	}
}
