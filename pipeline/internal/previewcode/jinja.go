package previewcode

import (
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

const jinjaString = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

var (
	jinjaToken = regexp.MustCompile(`(?s)` + jinjaString + `|\w+|==|\S`)
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	pluginName = regexp.MustCompile(`^["'][\w.]+["']$`)
	anyLookup  = regexp.MustCompile(`\b(lookup|query|q)\s*\(`)
	// A statement ends at the first %} that is in no string.
	jinjaTag = regexp.MustCompile(`(?s)\{%(?:` + jinjaString + `|.)*?%\}|` + ansiblefile.JinjaTag.String())
)

// actingLookups run a command or send a request.
var actingLookups = []string{"pipe", "lines", "url"}

// tag is an expression or a statement of Jinja.
type tag struct {
	tokens     []string
	line, last int // from 0
}

// tagsIn also returns what looks like a lookup outside the tags, as a template can choose other braces.
func tagsIn(text string) (tags []tag) {
	if !strings.ContainsAny(text, "{(") {
		return nil
	}
	var line, done int
	add := func(code string) {
		t := tag{jinjaToken.FindAllString(code, -1), line, line + strings.Count(code, "\n")}
		tags = append(tags, t)
		for _, token := range t.tokens {
			if isString(token) && strings.Contains(token, "{{") { // Ansible may render it once more
				for _, inner := range tagsIn(token[1 : len(token)-1]) {
					tags = append(tags, tag{inner.tokens, t.line, t.last})
				}
			}
		}
	}
	between := func(prose string) {
		for part := range strings.Lines(prose) {
			if anyLookup.MatchString(part) && slices.ContainsFunc(tag{tokens: jinjaToken.FindAllString(part, -1)}.lookups(), isActing) {
				add(strings.TrimSpace(part))
			}
			line += strings.Count(part, "\n")
		}
	}
	for _, at := range jinjaTag.FindAllStringIndex(text, -1) {
		between(text[done:at[0]])
		code := text[at[0]:at[1]]
		// In a raw block, {# starts no comment.
		if !strings.HasPrefix(code, "{#") || strings.Contains(code, "endraw") {
			add(code)
		}
		line += strings.Count(code, "\n")
		done = at[1]
	}
	between(text[done:])
	return tags
}

func isActing(lookup string) bool { return slices.Contains(actingLookups, lookup) }

func (t tag) token(i int) string {
	if i < 0 || i >= len(t.tokens) {
		return ""
	}
	return t.tokens[i]
}

func isString(token string) bool { return len(token) > 1 && (token[0] == '"' || token[0] == '\'') }

// lookups returns the plugins that a tag calls, with a gap for one whose name is computed.
func (t tag) lookups() (plugins []string) {
	for i, token := range t.tokens {
		before := t.token(i - 1)
		after := t.token(i + 1)
		switch {
		case token != "lookup" && token != "query" && token != "q", before == ".", before == "|", after == "=":
		case after == "(" && pluginName.MatchString(t.token(i+2)) && (t.token(i+3) == "," || t.token(i+3) == ")"):
			plugins = append(plugins, ansiblefile.ShortName(ansiblefile.Unquote(t.token(i+2))))
		case after == "(", after == ")" && t.token(i+2) == "(", before == "=" && t.token(i-3) == "set" && after != "." && after != "[":
			plugins = append(plugins, gap) // the function may be passed on under another name
		}
	}
	return plugins
}

// variables returns each name that a tag may read, with the attributes that follow it.
func (t tag) variables() (references [][]string) {
	for i, token := range t.tokens {
		if isString(token) && (t.token(i-1) == "[" || t.token(i-2) == "'vars'") { // as in hostvars[host]['name']
			token = ansiblefile.Unquote(token)
		}
		isAttribute := t.token(i-1) == "." && !slices.Contains(t.tokens, "hostvars") && t.token(i-2) != "vars"
		if !identifier.MatchString(token) || isAttribute || t.token(i-1) == "|" || t.token(i+1) == "(" || t.token(i+1) == "=" {
			continue
		}
		reference := []string{token}
		for next := i + 1; t.token(next) == "." && t.token(next+2) != "("; next += 2 {
			reference = append(reference, t.token(next+1))
		}
		references = append(references, reference)
	}
	return references
}

// text returns a tag's strings and variables as a template, each argument on its own line.
func (t tag) text() string {
	var text strings.Builder
	for i, token := range t.tokens {
		joined := strings.ContainsAny(t.token(i-1)+t.token(i+1), "~+") && !isString(t.token(i-1)) && !isString(t.token(i+1))
		switch {
		case isString(token):
			text.WriteString(token[1 : len(token)-1])
		case token == "~" || token == "+":
		case identifier.MatchString(token) && (joined || t.token(i-1) == ","):
			text.WriteString("{{ " + token + " }}")
		default:
			text.WriteString("\n")
		}
	}
	return text.String()
}

// assigns reports whether a tag gives a value to any of the names.
func (t tag) assigns(references [][]string) bool {
	end := slices.IndexFunc(t.tokens, func(token string) bool { return token == "=" || token == "in" })
	return t.token(1) == "%" && end > 0 &&
		slices.ContainsFunc(references, func(names []string) bool { return slices.Contains(t.tokens[:end], names[0]) })
}

func (t tag) meaning() string {
	tokens := slices.Clone(t.tokens)
	for i, token := range tokens {
		if isString(token) {
			tokens[i] = `"` + token[1:len(token)-1]
		}
	}
	return digest(tokens...)
}
