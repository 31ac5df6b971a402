package config

import (
	"regexp"
	"slices"
	"strings"
)

var (
	placeholder = regexp.MustCompile(`\{([A-Za-z]\w*)\}`)
	// braces also finds what only looks like a placeholder: ${NAME}, which may hold one, and Jinja's {{name}}.
	braces = regexp.MustCompile(`\$\{(?:\w|\{[A-Za-z]\w*\})+\}|\{\{\w+\}\}|` + placeholder.String())

	// A folder's name ends up in paths, arguments and commands, where none of these characters has a meaning.
	valueShape = regexp.MustCompile(`^[A-Za-z0-9](\.?[\w-])*$`)
	// Of all the names that give one variable, such as a-b, a_b and A.B, only one has this shape.
	canonicalValue = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	forVariable    = strings.NewReplacer("-", "_", ".", "_")
)

// pattern is a name or a folder with placeholders, such as envs/{stage}.
type pattern string

// values are what a root has in the places of a template's placeholders.
type values map[string]string

// placeholders returns the names of its placeholders, in order.
func (p pattern) placeholders() (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(string(p), -1) {
		names = append(names, match[1])
	}
	return names
}

func (p pattern) fill(v values) string {
	return v.replace(string(p), func(value string) string { return value })
}

// replace leaves the braces that are not among the placeholders.
func (v values) replace(text string, spell func(value string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(written string) string {
		if value, known := v[written[1:len(written)-1]]; known {
			return spell(value)
		}
		return written
	})
}

// read returns the ways in which a text fits the pattern, but no more than two. No value has a slash.
func (p pattern) read(text string) (ways []values) {
	at := placeholder.FindStringSubmatchIndex(string(p))
	if at == nil {
		if text == string(p) {
			return []values{{}}
		}
		return nil
	}
	text, fits := strings.CutPrefix(text, string(p[:at[0]]))
	rest := p[at[1]:]
	for end := 1; fits && end <= len(text) && text[end-1] != '/' && len(ways) < 2; end++ {
		if !rest.mayStart(text[end:]) {
			continue
		}
		for _, way := range rest.read(text[end:]) {
			way[string(p[at[2]:at[3]])] = text[:end]
			ways = append(ways, way)
		}
	}
	return ways
}

// mayStart spares most of the tries.
func (p pattern) mayStart(text string) bool {
	if p == "" || text == "" {
		return string(p) == text
	}
	return p[0] == '{' || p[0] == text[0]
}

func (p pattern) fits(text string) bool { return len(p.read(text)) > 0 }

// anonymous is the same for patterns that differ only in what they call their placeholders.
func (p pattern) anonymous() string { return placeholder.ReplaceAllString(string(p), "*") }

func sameNames(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
