package ansiblefile

import (
	"regexp"
	"strings"
)

var inlineComment = regexp.MustCompile(`\s;.*`)

// ParseConfig reads each section.key of ansible.cfg in the dialect of Python's configparser, as Ansible sets it up.
func ParseConfig(name, content string) []Field {
	var settings []Field
	var section string
	var open bool // whether a deeper line continues the last setting
	var keyIndent int
	for i, line := range strings.Split(Decode(content), "\n") {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		line = strings.TrimSpace(inlineComment.ReplaceAllString(line, ""))
		separator := strings.IndexAny(line, "=:")
		switch {
		case line == "", line[0] == '#', line[0] == ';':
		case open && indent > keyIndent:
			last := &settings[len(settings)-1]
			last.Value.Text += "\n" + line
			last.Last = i + 1
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
			open = false
		case separator > 0:
			key := section + "." + strings.ToLower(strings.TrimSpace(line[:separator]))
			settings = append(settings, textField(key, strings.TrimSpace(line[separator+1:]), Span{name, i + 1, i + 1}))
			keyIndent = indent
			open = true
		}
	}
	return settings
}

var (
	// Python ends a line at each of these.
	otherLineEnd = regexp.MustCompile("[\r\v\f\x1c-\x1e\u0085\u2028\u2029]")
	shellWord    = regexp.MustCompile(`#.*|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s#])+`)
	shellQuoting = regexp.MustCompile(`"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)`)
	variablesOf  = regexp.MustCompile(`^\[[^\]]*:vars\]`)
)

// ParseInventory returns the variables of an INI inventory, whichever host or group they are for. It reads plain TOML too.
func ParseInventory(name, content string) *Node {
	variables := &Node{IsMap: true}
	ofGroup := false
	for i, lines := range strings.Split(Decode(content), "\n") {
		at := Span{name, i + 1, i + 1}
		for _, line := range otherLineEnd.Split(lines, -1) {
			line = strings.TrimSpace(line)
			key, text, assigns := strings.Cut(line, "=")
			switch {
			case !assigns && strings.HasPrefix(line, "["), variablesOf.MatchString(line):
				ofGroup = variablesOf.MatchString(line) || strings.HasSuffix(name, ".toml")
			case !assigns || line[0] == '#' || line[0] == ';':
			case ofGroup:
				variables.Fields = append(variables.Fields, textField(Unquote(key), Unquote(text), at))
			default:
				variables.Fields = append(variables.Fields, hostVariables(line, at)...)
			}
		}
	}
	return variables
}

func hostVariables(line string, at Span) (variables []Field) {
	for _, word := range shellWord.FindAllString(line, -1) {
		key, text, assigns := strings.Cut(shellQuoting.ReplaceAllString(word, "$1$2$3"), "=")
		if assigns && word[0] != '#' {
			variables = append(variables, textField(key, Unquote(strings.ReplaceAll(text, `\"`, `"`)), at))
		}
	}
	return variables
}
