package previewcode

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// meanings has the digest of what each node says, however it is written. All secrets say the same.
type meanings map[*node]string

func (known meanings) of(n *node) string {
	if n == nil || n.Encrypted {
		return ""
	}
	if meaning, ok := known[n]; ok {
		return meaning
	}
	var parts []string
	for _, f := range n.Fields {
		parts = append(parts, digest(f.Key, known.of(f.Value)))
	}
	slices.Sort(parts)
	for _, item := range n.Items {
		parts = append(parts, known.of(item))
	}
	text := jinjaTag.ReplaceAllStringFunc(n.Text, func(code string) string {
		if strings.Contains(n.Text, "raw") { // where the spaces are kept
			return code
		}
		return tag{tokens: jinjaToken.FindAllString(code, -1)}.meaning()
	})
	if isOneOf(n, "false", "no", "off") || isOneOf(n, "true", "yes", "on") {
		text = fmt.Sprint(!isFalse(n))
	}
	known[n] = digest(append(parts, fmt.Sprint(n.IsMap, n.IsText), text)...)
	return known[n]
}

// narrow goes to the attribute that is asked for, so that an edit of its neighbours does not count.
func narrow(f field, attributes []string) field {
	for _, name := range attributes {
		if f.Value == nil || !f.Value.IsMap {
			break
		}
		inner, _ := f.Value.Find(name)
		inner.Key = f.Key + "." + name
		f = inner
	}
	return f
}

func (a *ansible) fileName(at span) string {
	name, _ := a.shown(at.File)
	return name
}

// define notes and searches the variables of a map, or of a list of maps.
func (a *ansible) define(variables *node, in context) {
	for _, item := range variables.List() {
		for _, f := range item.AllFields() {
			a.remember(f)
			a.scanField("", f, in)
			if strings.Contains(f.Key, "{") {
				a.scan("", &node{IsText: true, Text: f.Key, Span: f.Span}, in)
			}
		}
	}
}

func (a *ansible) remember(f field) {
	if !a.defined[f] {
		a.defined[f] = true
		a.definitions[f.Key] = append(a.definitions[f.Key], f)
	}
}

func (a *ansible) readVariables(name string, in context) {
	if a.first("variables", name, in.playbookDir, in.role) {
		a.define(a.document(name, false), in)
	}
}

func (a *ansible) variablesFrom(written string, in context) []string {
	files := a.find("vars", written, in)
	for _, file := range files {
		a.readVariables(file, in)
	}
	return files
}

func (a *ansible) variablesBeside(dir string, in context) {
	for _, file := range slices.Concat(a.filesUnder(dir+"/group_vars"), a.filesUnder(dir+"/host_vars")) {
		if path.Ext(file) != ".md" {
			a.readVariables(file, in)
		}
	}
}

// definitionsOf returns all that a variable may be.
func (a *ansible) definitionsOf(reference []string, in context) (definitions []field) {
	for _, loop := range slices.Backward(in.loops) {
		if loop.Key == reference[0] {
			return []field{loop}
		}
	}
	for _, f := range a.definitions[reference[0]] {
		definitions = append(definitions, narrow(f, reference[1:]))
	}
	return definitions
}

// tagsOf returns the Jinja in a field. A condition is Jinja without the braces.
func tagsOf(f field) (tags []tag) {
	f.Value.EachText(func(n *node) {
		if condition.MatchString(f.Key) {
			tags = append(tags, tag{tokens: jinjaToken.FindAllString(n.Text, -1)})
		}
		tags = append(tags, tagsIn(n.Text)...)
	})
	return tags
}

func (a *ansible) addVariablesIn(user string, f field, in context) {
	for _, t := range tagsOf(f) {
		a.addVariables(user, t, in)
	}
}

// addVariables notes the variables and files that a tag reads, and those that they are made of.
func (a *ansible) addVariables(user string, t tag, in context) {
	for _, reference := range t.variables() {
		for _, f := range a.definitionsOf(reference, in) {
			if f.Value == nil || f.Value.Encrypted || !a.first("variable", f.Key, fmt.Sprintf("%p", f.Value), in.role) {
				continue
			}
			what := fmt.Sprintf("the variable %s, which %s uses", f.Key, user)
			a.note(what, f.Span, "variable", a.fileName(f.Span), f.Key, a.meanings.of(f.Value))
			a.addVariablesIn(user, f, in)
		}
	}
	for _, file := range a.templatesIn(t, in) {
		a.addTemplate(user, file, in)
	}
	if slices.Contains(t.lookups(), "file") {
		for _, file := range a.filesIn("files", t, in) {
			a.addFile("a file that "+user+" uses", file)
		}
	}
}

func (a *ansible) addTemplate(user, file string, in context) {
	if a.first("used template", file, in.role) {
		a.addFile("a template that "+user+" uses", file)
		text, _ := a.text(file)
		for _, t := range tagsIn(text) {
			a.addVariables(user, t, in)
		}
	}
}

// expand returns the texts that a template may give, with gaps.
func (a *ansible) expand(text string, in context, depth int) []string {
	const maxDepth, maxTexts = 5, 64
	at := jinjaTag.FindStringIndex(text)
	if at == nil {
		return []string{text}
	}
	vague := []string{jinjaTag.ReplaceAllString(text, gap)}
	if depth > maxDepth || !a.step() {
		return vague
	}
	var texts []string
	ends := a.expand(text[at[1]:], in, depth)
	for _, middle := range a.valuesOf(tag{tokens: jinjaToken.FindAllString(text[at[0]:at[1]], -1)}, in, depth+1) {
		for _, end := range ends {
			texts = append(texts, text[:at[0]]+middle+end)
		}
	}
	if texts = slices.Compact(slices.Sorted(slices.Values(texts))); len(texts) > maxTexts {
		return append(texts[:maxTexts], vague...)
	}
	return texts
}

func (a *ansible) valuesOf(t tag, in context, depth int) (texts []string) {
	references := t.variables()
	if len(references) == 0 {
		return []string{gap}
	}
	reference := references[0]
	switch reference[0] {
	case "playbook_dir":
		texts = []string{anchored(in.playbookDir)}
	case "role_path":
		texts = []string{anchored(in.role)}
	case "inventory_dir":
		for _, dir := range a.inventoryDirs {
			texts = append(texts, anchored(dir))
		}
	}
	isPlain := len(t.tokens) == len("{{}}")+2*len(reference)-1
	if joiner := t.token(3); (joiner == "~" || joiner == "+") && len(texts) > 0 {
		return a.expand(strings.TrimSpace(t.text()), in, depth)
	}
	for _, f := range a.definitionsOf(reference, in) {
		for _, item := range f.Value.List() {
			part := narrow(field{Value: item}, reference[1:]).Value
			part.EachText(func(n *node) { texts = append(texts, a.expand(n.Text, in, depth)...) })
			isPlain = isPlain && part != nil && part.IsText
		}
	}
	if !isPlain || len(texts) == 0 {
		texts = append(texts, gap)
	}
	return texts
}
