package mask

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	"github.com/plangate/plangate/policy/secret"
)

// spelledOut finds the values that a line itself says are secrets, whether or not they are known.
func spelledOut(line []byte) []span {
	found := urlPasswords(line)
	for at := 0; ; {
		stem := secret.Index(line[at:])
		if stem < 0 {
			return found
		}
		name := span{at + stem, at + stem + dottedWord.run(line[at+stem:])}
		for name.start > at && dottedWord.has(line[name.start-1]) {
			name.start--
		}
		at = max(name.end, at+stem+1)
		if !secret.MayName(string(line[name.start:name.end])) {
			continue
		}
		for _, value := range valuesOf(line, name) {
			if secret.Named(string(line[name.start:name.end]), string(line[value.start:value.end])) {
				found = append(found, value)
				at = value.end
			}
		}
	}
}

var (
	urlPassword = regexp.MustCompile(`\w://[^\s:/"']*:([^\s"/]+|[^\s"/@]*[^\s"/@\d][^\s"/@]*/[^\s"@]*)@`)
	// expression is code that fetches a secret. Hiding it would hide what runs.
	expression = regexp.MustCompile("^\\$(?:[({]|[A-Z_]+$)|^`|^%s$")
)

func urlPasswords(line []byte) (found []span) {
	if bytes.IndexByte(line, '@') < 0 || !bytes.Contains(line, []byte("://")) {
		return nil
	}
	for _, at := range urlPassword.FindAllSubmatchIndex(line, -1) {
		if !expression.Match(line[at[2]:at[3]]) {
			found = append(found, span{at[2], at[3]})
		}
	}
	return found
}

var (
	separator = regexp.MustCompile(`^(?:\\*["'])?(?:[ \t]*(?:=>|=|:)[ \t]*| +)`)
	quoted    = regexp.MustCompile(`^(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|\\"(.*?)\\")`)
	bareWord  = regexp.MustCompile(`^[^\s"'\\;&]*[^\s"'\\;&,)\]}]`)
	bareRest  = regexp.MustCompile(`^(.*?)(?: -> | #|,?\s*$)`)
	// notLiteral starts a block, a call, a reference, or one of Terraform's notes.
	notLiteral = regexp.MustCompile(`^(?:[(\[{=]|<<|[|>][-+]?$|!vault|\w+\(|(?:var|local|data|module|each|self|ephemeral|[a-z]+_\w+)\.[a-z_])`)
	// lineStart is all that is before the name of a setting that has a line to itself.
	lineStart = regexp.MustCompile(`(?:^|-exec\): )[\s+~-]*(?:export +)?["']?$`)
)

// valuesOf returns what the line gives to a name: one value, or the old and the new of a plan.
func valuesOf(line []byte, name span) (values []span) {
	between := string(separator.Find(line[name.end:]))
	sign := strings.Trim(between, ` "'\`+"\t")
	isFlag := bytes.HasPrefix(line[name.start:], []byte("--"))
	switch {
	case between == "", sign == "" && !isFlag:
		return nil
	case sign == ":" && addressPattern.Match(line[name.start:name.end]):
		return nil // Terraform's progress
	}
	const reach = 80
	alone := lineStart.Match(line[max(0, name.start-reach):name.start])
	for at := name.end + len(between); ; {
		var value span
		var length int
		if groups := quoted.FindSubmatchIndex(line[at:]); groups != nil {
			value = span{max(groups[2], groups[4], groups[6]), max(groups[3], groups[5], groups[7])}
			length = groups[1]
		} else {
			length = len(bareValue(line[at:], between, alone))
			value = span{0, length}
		}
		if text := line[at+value.start : at+value.end]; len(text) > 0 && !expression.Match(text) {
			values = append(values, span{at + value.start, at + value.end})
		}
		const arrow = " -> "
		if !bytes.HasPrefix(line[at+length:], []byte(arrow)) {
			return values
		}
		at += length + len(arrow)
	}
}

// bareValue returns the value without quotes that text starts with. After a colon, most texts are prose:
// "invalid token: it has expired".
func bareValue(text []byte, between string, alone bool) []byte {
	first := bareWord.Find(text)
	switch {
	case len(first) == 0, notLiteral.Match(first), bytes.HasPrefix(first, []byte("--")):
		return nil
	case between == ":":
		return nil // an ARN, an action or an image's tag
	case between == "=":
		return first
	}
	if alone {
		rest := text[:bareRest.FindSubmatchIndex(text)[3]]
		if strings.Contains(between, "=") || !bytes.ContainsRune(rest, ' ') {
			return rest
		}
	}
	const shortest = 6
	if len(first) < shortest || !bytes.ContainsFunc(first, unicode.IsDigit) || bytes.ContainsRune(first, ':') {
		return nil
	}
	return first
}
