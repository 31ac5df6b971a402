package watch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
	"github.com/plangate/plangate/pipeline/internal/git"
)

// piece is plain text, or the tokens of a {{ value }} or a {% statement %}.
type piece struct {
	text      string
	tokens    []string
	statement bool
	line      int // within the text, from 0
}

var (
	jinjaToken = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|[=!<>]=|\S`)

	jinjaFile git.Extractor[[]piece] = func(_ string, content []byte) []piece { return splitJinja(string(content)) }
)

func splitJinja(source string) (pieces []piece) {
	var done, line int
	for _, at := range ansiblefile.JinjaTag.FindAllStringIndex(source, -1) {
		before := source[done:at[0]]
		tag := source[at[0]:at[1]]
		if tag[2] == '-' {
			before = strings.TrimRight(before, " \t\n")
		}
		line += strings.Count(source[done:at[0]], "\n")
		if before != "" {
			pieces = append(pieces, piece{text: before})
		}
		tokens := jinjaToken.FindAllString(strings.Trim(tag[2:len(tag)-2], "-+"), -1)
		if tag[1] != '#' && len(tokens) > 0 {
			pieces = append(pieces, piece{tokens: tokens, statement: tag[1] == '%', line: line})
		}
		line += strings.Count(tag, "\n")
		done = at[1]
		if tag[len(tag)-3] == '-' {
			done = len(source) - len(strings.TrimLeft(source[done:], " \t\n"))
		}
	}
	if done < len(source) {
		pieces = append(pieces, piece{text: source[done:]})
	}
	return pieces
}

// render is all that a text of a playbook may become.
func (a *ansible) render(n *node, in context) value {
	if !strings.Contains(n.Text, "{{") && !strings.Contains(n.Text, "{%") {
		return text(n.Text)
	}
	if _, ok := a.pieces[n.Text]; !ok {
		a.pieces[n.Text] = splitJinja(n.Text)
	}
	// Each open "if" or "for" has the text before it, and the arms that have ended.
	type branch struct{ before, arms []value }
	var open []branch
	var parts []value
	whole := func() value {
		// A tag that stands alone keeps its type.
		if filled := slices.DeleteFunc(slices.Clone(parts), isBlank); len(filled) == 1 {
			return filled[0]
		}
		return a.concat(parts...)
	}
	for _, p := range a.pieces[n.Text] {
		if p.tokens == nil {
			parts = append(parts, text(p.text))
			continue
		}
		v := a.tag(p, &in, placeOfNode(n))
		last := len(open) - 1
		word := p.tokens[0]
		switch {
		case !p.statement:
			parts = append(parts, v)
		case word == "if" || word == "for":
			open = append(open, branch{before: parts, arms: []value{text("")}})
			parts = nil
		case last >= 0 && (word == "elif" || word == "else"):
			if word == "else" {
				open[last].arms[0] = nil // one of the arms is taken
			}
			open[last].arms = append(open[last].arms, whole())
			parts = nil
		case last >= 0 && (word == "endif" || word == "endfor"):
			arms := a.union(append(open[last].arms, whole())...)
			parts = slices.Concat(open[last].before, []value{arms})
			open = open[:last]
		}
	}
	return whole()
}

func isBlank(v value) bool {
	return len(v) == 1 && v[0].collection == nil && strings.TrimSpace(v[0].text) == ""
}

// readTemplate follows the lookups and includes of a template.
func (a *ansible) readTemplate(name string, in context) {
	e, ok := a.file(name)
	if e.Size > maxCodeSize {
		a.add(".", byAnsible("unreadable code", place{file: name}).around())
		return
	}
	if !ok || a.rendering[name] || !a.descend() {
		return
	}
	defer a.ascend()
	a.rendering[name] = true
	defer delete(a.rendering, name)
	in.dir = path.Dir(name)
	for _, p := range extract(a.resolver, &jinjaFile, e) {
		if p.tokens != nil {
			a.tag(p, &in, place{file: name, line: 1})
		}
	}
}

// tag evaluates one tag. A statement may bind names in the context.
func (a *ansible) tag(p piece, in *context, start place) value {
	start.line += p.line
	j := &jinja{ansible: a, tokens: p.tokens, in: *in, place: start}
	if !p.statement {
		return j.rest()
	}
	word := j.next()
	switch word {
	case "include", "import", "from", "extends":
		a.read(asTemplate, a.flatten(j.expression()), *in, byAnsible(word, start))
	case "set", "for":
		var names []string
		for len(j.tokens) > 0 && !j.take("=") && !j.take("in") {
			names = append(names, j.next())
		}
		v := j.filtered()
		if word == "set" {
			j.tokens = p.tokens[min(len(names)+2, len(p.tokens)):]
			v = j.expression()
		} else {
			v = a.loopItems(v)
		}
		if len(names) > 1 {
			v = a.items(v)
		}
		for _, name := range names {
			earlier, _ := in.scope.find(name)
			in.scope = in.scope.with(name, a.union(earlier, v))
		}
	}
	j.rest()
	return nil
}

// loopItems is what a for statement yields: the items of a list, or the keys of a map.
func (a *ansible) loopItems(v value) value {
	var found []value
	for _, o := range v {
		for _, e := range a.entries(value{o}) {
			if o.isList() {
				found = append(found, e.value)
			} else {
				found = append(found, text(e.key))
			}
		}
	}
	return a.union(found...)
}
