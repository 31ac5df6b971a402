package previewcode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

// scan searches a value for lookups and for connection variables. Its owner is the name of the task or variable.
func (a *ansible) scan(owner string, n *node, in context) {
	a.scanField(owner, field{Value: n}, in)
}

func (a *ansible) scanField(owner string, f field, in context) {
	a.addIfConnection(f, in)
	if f.Value == nil || !a.first("scan", f.Key, fmt.Sprintf("%p", f.Value), in.role, in.playbookDir, a.loopsOf(in)) {
		return
	}
	if plugin, ok := strings.CutPrefix(f.Key, "with_"); ok && isActing(ansiblefile.ShortName(plugin)) {
		a.note(f.Key, f.Span, "lookup", a.fileName(f.Span), owner, f.Key, a.meanings.of(f.Value))
		a.addVariablesIn(f.Key, f, in)
		f.Value.EachText(func(command *node) { a.addCommand(f.Key, command.Text, in) })
	}
	for _, inner := range f.Value.Fields {
		a.scanField(owner+"."+f.Key, inner, in)
	}
	for _, item := range f.Value.Items {
		a.scanField(owner, field{Key: f.Key, Value: item}, in)
	}
	if f.Value.IsText {
		at := f.Value.Span
		if f.File == at.File && f.Line > 0 && f.Line < at.Line {
			at.Line = f.Line
		}
		a.scanTags(owner+"."+f.Key, tagsOf(f), func(tag) span { return at }, in)
	}
}

func (a *ansible) loopsOf(in context) (loops string) {
	for _, loop := range in.loops {
		loops += a.meanings.of(loop.Value)
	}
	return loops
}

func (a *ansible) scanTemplate(file string, in context) {
	if !a.first("template", file, in.role, in.playbookDir, a.loopsOf(in)) {
		return
	}
	text, whole := a.text(file)
	if !whole {
		a.addUnreadable(file)
	}
	a.scanTags("", tagsIn(text), func(t tag) span { return span{File: file, Line: t.line + 1, Last: t.last + 1} }, in)
}

func (a *ansible) scanTags(owner string, tags []tag, place func(tag) span, in context) {
	for i, t := range tags {
		for _, file := range a.templatesIn(t, in) {
			a.scanTemplate(file, in)
		}
		plugins := slices.DeleteFunc(t.lookups(), func(plugin string) bool { return plugin != gap && !isActing(plugin) })
		if len(plugins) == 0 {
			continue
		}
		what := "a " + plugins[0] + " lookup"
		if plugins[0] == gap {
			what = "a lookup with a computed name"
		}
		// The statements above it may set what it uses.
		references := t.variables()
		for j, other := range slices.Backward(tags[:i+1]) {
			if j == i || other.assigns(references) {
				references = append(references, other.variables()...)
				a.note(what, place(other), "lookup", a.fileName(place(other)), owner, other.meaning())
				a.addVariables(what, other, in)
				a.addCommand(what, other.text(), in)
			}
		}
	}
}

// addCommand notes the scripts of a command that runs on this machine.
func (a *ansible) addCommand(user, command string, in context) {
	dirs := slices.DeleteFunc([]string{a.dir, in.playbookDir, in.role}, func(dir string) bool { return dir == "" })
	for line := range strings.Lines(command) {
		for _, text := range a.expand(line, in, 0) {
			a.addScripts(user, text, dirs...)
		}
	}
}

func (a *ansible) templatesIn(t tag, in context) []string {
	includes := t.token(1) == "%" && slices.ContainsFunc(t.tokens[:min(4, len(t.tokens))], func(token string) bool {
		return token == "include" || token == "import" || token == "from" || token == "extends"
	})
	if !includes && !slices.Contains(t.lookups(), "template") {
		return nil
	}
	files := a.filesIn("templates", t, in)
	if includes && !slices.ContainsFunc(t.tokens, isString) {
		files = a.find("templates", gap, in)
	}
	return files
}

// filesIn returns the files that the arguments of a tag name.
func (a *ansible) filesIn(kind string, t tag, in context) (files []string) {
	for name := range strings.SplitSeq(t.text(), "\n") {
		if name != "" {
			files = append(files, a.find(kind, name, in)...)
		}
		if name != "" && kind == "templates" && !strings.Contains(name, "{") { // beside a template in a folder of its own
			files = append(files, a.find(kind, gap+"/"+name, in)...)
		}
	}
	return files
}
