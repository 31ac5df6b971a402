package watch

import (
	"cmp"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/tfconfig"
)

// contents is what file() may return.
func (m *module) contents(names value, c reason) value {
	var contents []value
	for _, name := range names.texts() {
		m.addPath(m.root, name, c)
		content := unknown
		if s, ok := m.content(m.root, name); ok {
			content = text(s)
		}
		contents = append(contents, content)
	}
	return m.union(contents...)
}

// fileset watches the pattern, so that a file which is added later counts too, and returns what matches now.
func (m *module) fileset(dirs, globs value, c reason) value {
	var found value
	for _, dir := range dirs.texts() {
		for _, glob := range globs.texts() {
			folder, exact := folderOf(m.root, cmp.Or(dir, "."))
			if !exact || hasGap(glob) || !doublestar.ValidatePattern(glob) {
				m.addPath(m.root, cmp.Or(dir, ".")+"/"+wildcard.ReplaceAllString(glob, someName), c)
				found = append(found, m.derived(text(glob), someName)...)
				continue
			}
			start, rest := doublestar.SplitPattern(path.Clean(glob))
			p := pattern{base: path.Join(folder, start), glob: rest, filesOnly: true}
			actual, inside := m.addPattern(p, c)
			if !inside {
				continue
			}
			if strings.Contains(rest, "/") || strings.Contains(rest, "**") {
				m.add(p.base, c.around()) // a link to a folder may come to lie anywhere below
			}
			for _, file := range m.filesUnder(p.base) {
				if p.matches(file) {
					found = append(found, option{text: path.Join(start, strings.TrimPrefix(file, p.base+"/"))})
				}
			}
			for _, e := range m.tree.Under(actual.base) {
				if actual.matches(e.Path) {
					m.noteIfHidden(e.Path, c)
				}
			}
		}
	}
	return m.toSet(anyOf(found))
}

func (m *module) templates(names, variables value, c reason) value {
	var results []value
	for _, name := range names.texts() {
		files := m.named(m.root, name, c)
		if len(files) == 0 {
			results = append(results, unknown)
		}
		for _, file := range files {
			e, _ := m.file(file)
			if e.Size > maxCodeSize {
				results = append(results, unknown)
				m.add(".", c.around())
			} else if template := extract(m.resolver, &templateFile, e); template != nil {
				results = append(results, m.render(template, variables))
			} else if !hasGap(name) { // or else it is some other file of that folder
				m.add(".", c.around())
			}
		}
	}
	return m.union(results...)
}

func (m *module) templateStrings(sources, variables value, c reason) value {
	var results []value
	for _, source := range sources.texts() {
		if !m.spend(len(source)) {
			break
		}
		if template := tfconfig.ParseTemplate(c.file, []byte(source)); template != nil {
			results = append(results, m.render(template, variables))
		}
	}
	return m.union(results...)
}

func (m *module) render(template hclsyntax.Expression, variables value) value {
	var s *scope
	for _, reference := range template.Variables() {
		if _, bound := s.find(reference.RootName()); m.spend(1) && !bound {
			s = s.with(reference.RootName(), m.get(variables, reference.RootName()))
		}
	}
	return m.eval(template, s)
}
