package config

import (
	"path"
	"reflect"
	"slices"
	"strings"
)

// entries is `environments`, taken apart.
type entries struct {
	templates []*Template
	exact     []field // complete with their templates and the defaults
	origins   map[string]*Origin
	granted   grants
}

func readEntries(all []field, defaults, people *node) (entries, error) {
	e := entries{origins: map[string]*Origin{}, granted: grants{}}
	for _, entry := range all {
		if !placeholder.MatchString(entry.key) {
			e.exact = append(e.exact, entry)
			continue
		}
		t, err := newTemplate(entry, defaults, people)
		if err != nil {
			return e, err
		}
		e.templates = append(e.templates, t)
		named := new(filling) // with no values, it finds what the template names outright
		named.fill(t.complete, "")
		e.granted.give(named.asks, t.Name)
	}
	for i, entry := range e.exact {
		complete, err := e.complete(entry, defaults)
		if err != nil {
			return e, err
		}
		e.exact[i].value = complete
	}
	return e, nil
}

// complete lays an exact entry over the template that it overrides, if any, and that over the defaults.
func (e entries) complete(entry field, defaults *node) (*node, error) {
	if except := find(entry.value.fields, "except"); except != nil {
		return nil, mistakeAt(except.line, "environments.%s.except: this is for a template, whose name has a placeholder such as {stage}", entry.key)
	}
	if len(e.templates) == 0 || entry.value.kind != mapping {
		return inherit(entry.value, defaults), nil
	}
	origin, err := e.overridden(entry, defaults)
	if err != nil {
		return nil, err
	}
	written := entry.value
	f := new(filling)
	if origin != nil {
		e.origins[entry.key] = origin
		written = written.over(origin.Template.written, reflect.TypeFor[Environment]())
		f.values = origin.Template.valuesOf(origin.Dir)
	}
	complete := f.fill(inherit(written, defaults), "")
	e.granted.give(f.asks, entry.key)
	return complete, nil
}

// overridden returns the template and folder that would give an entry's name. An entry that names another root stands alone.
func (e entries) overridden(entry field, defaults *node) (*Origin, error) {
	var found []*Origin
	for _, t := range e.templates {
		own := entry.value.at(t.tool(), "dir")
		dir := path.Clean(strings.TrimSpace(own.text))
		switch {
		case own.kind == scalar && t.Matches(dir) && t.NameOf(dir) == entry.key:
			found = append(found, &Origin{Template: t, Dir: dir, Declared: true})
		case own.kind == scalar, standsAlone(entry.value, t, defaults):
		default:
			for _, v := range pattern(t.Name).read(entry.key) {
				found = append(found, &Origin{Template: t, Dir: pattern(t.Dir).fill(v), Declared: true})
			}
		}
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	default:
		return nil, mistakeAt(entry.line, "environments.%s: this could override %s for %s, or %s for %s; give its dir, or make the templates' names differ",
			entry.key, found[0].Template.Name, found[0].Dir, found[1].Template.Name, found[1].Dir)
	}
}

// standsAlone reports an entry that has no dir for the template's tool, and is whole without one: it is on another
// branch, or has the other tool where the template has not.
func standsAlone(entry *node, t *Template, defaults *node) bool {
	for _, key := range []string{"repo", "branch"} {
		if own := entry.at(key); own.kind == scalar && own.text != t.complete.at(key).text {
			return true
		}
	}
	return slices.ContainsFunc([]string{"terraform", "ansible"}, func(tool string) bool {
		return inherit(entry, defaults).at(tool, "dir").kind == scalar && t.complete.at(tool, "dir").kind != scalar
	})
}

// tool is the key whose dir has the placeholders.
func (t *Template) tool() string {
	if t.OfPlaybooks {
		return "ansible"
	}
	return "terraform"
}

// checkTemplates checks each sample as an environment.
func (c *Config) checkTemplates() error {
	samples := Config{Environments: map[string]*Environment{}}
	for _, t := range c.Templates {
		t.Sample.Origin = &Origin{Template: t}
		samples.Environments[t.sampleName()] = t.Sample
		if err := c.checkEnvironment(t.sampleName(), t.Sample, t.where()); err != nil {
			return t.blame(err)
		}
		for _, g := range t.complete.at("guardrails").asList() {
			program := g.at("run").asList()
			if len(program) > 0 && placeholder.MatchString(program[0].text) && !strings.Contains(program[0].text, "/") {
				return t.mistake(program[0].line, ".guardrails", "a folder's name must not choose a program on PATH; give a path")
			}
		}
		for _, first := range t.complete.at("after").asList() {
			if first.kind == scalar && !c.mayHave(pattern(first.text), t.Sample, t.sampleValues()) {
				return t.mistake(first.line, ".after", "no entry on this repository and branch can give an environment %q", first.text)
			}
		}
		if cycle := samples.cycle([]string{t.sampleName()}, map[string]bool{}); cycle != nil {
			return t.mistake(t.line, ".after", "these would wait for each other for ever: %s", strings.Join(cycle, " → "))
		}
	}
	return nil
}

// mayHave reports whether some environment on the same branch as env could have a name that fits.
func (c *Config) mayHave(name pattern, env *Environment, sample values) bool {
	for _, other := range c.Environments {
		if name.fits(other.Name) && branchOf(other) == branchOf(env) {
			return true
		}
	}
	return slices.ContainsFunc(c.Templates, func(t *Template) bool {
		return branchOf(t.Sample) == branchOf(env) && (pattern(t.Name).fits(name.fill(sample)) || name.fits(t.sampleName()))
	})
}
