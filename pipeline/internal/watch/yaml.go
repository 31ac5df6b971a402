package watch

import (
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
	"github.com/plangate/plangate/pipeline/internal/git"
)

type node = ansiblefile.Node

func placeOfNode(n *node) place { return place{file: n.File, line: n.Line} }

type document struct {
	root   *node
	parsed bool
}

var yamlFile git.Extractor[document] = func(name string, content []byte) document { return parseYAML(name, string(content)) }

func parseYAML(name, content string) document {
	root, err := ansiblefile.ParseYAML(name, content)
	return document{root: root, parsed: err == nil}
}

// valueOf turns a node into a value, with render for its texts.
func (r *resolver) valueOf(n *node, render func(*node) value) value {
	switch {
	case n == nil:
		return nil
	case n.Encrypted || !r.descend():
		return unknown
	}
	defer r.ascend()
	if n.IsText {
		return render(n)
	}
	if !n.IsMap {
		items := make([]value, len(n.Items))
		for i, item := range n.Items {
			items[i] = r.valueOf(item, render)
		}
		return listOf(items...)
	}
	entries := make([]entry, len(n.Fields))
	for i, f := range n.Fields {
		entries[i] = entry{key: f.Key, value: r.valueOf(f.Value, render)}
		if strings.Contains(f.Key, "{{") {
			entries[i].key = someName
		}
	}
	return mapOf(entries...)
}

// decode reads texts as YAML, of which JSON is a part.
func (r *resolver) decode(v value) value {
	var decoded []value
	for _, s := range v.texts() {
		var d document
		if e, ok := r.origins[s]; ok {
			d = extract(r, &yamlFile, e)
		} else if r.spend(len(s)) {
			d = parseYAML("", s)
		}
		if !d.parsed || strings.HasPrefix(s, someText) {
			decoded = append(decoded, r.derived(text(strings.NewReplacer("\n", "/", " ", "/", `"`, "/").Replace(s)), someText))
			continue
		}
		decoded = append(decoded, r.valueOf(d.root, func(n *node) value { return text(n.Text) }))
	}
	return r.union(decoded...)
}
