package planjson

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/secret"
)

// These limits are in characters, and suit a phone.
const (
	maxPath  = 80
	maxValue = 60
	maxLine  = 160
	maxLines = 20
)

const notKnownYet = "(known after apply)"

// words writes a value on one line, without its secrets. An absent one is empty.
func (e *editor) words(name string, value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case unknownValue:
		return notKnownYet
	case concealed:
		return policy.Masked
	case []any:
		words := make([]string, len(value))
		for i, element := range value {
			words[i] = e.words(name, element)
		}
		if len(words) == 1 {
			return words[0]
		}
		return "[" + strings.Join(words, ", ") + "]"
	case map[string]any:
		return "{" + e.fieldWords(value) + "}"
	default:
		return strings.Join(strings.Fields(e.maskedText(name, value)), " ")
	}
}

func (e *editor) fieldWords(fields map[string]any) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		maskedAs := name
		if strings.EqualFold(name, "value") {
			maskedAs = identity(fields)
		}
		if !isEmpty(fields[name]) {
			parts = append(parts, e.mask(name)+"="+e.words(maskedAs, fields[name]))
		}
	}
	return strings.Join(parts, " ")
}

// maskedText is for a string, a number or a boolean.
func (e *editor) maskedText(name string, value any) string {
	text, isText := value.(string)
	switch value.(type) {
	case bool, json.Number:
		text = fmt.Sprint(value)
	default:
		if !isText {
			return e.words(name, value)
		}
	}
	switch {
	case isText && secret.Named(name, text), looksRandom(text):
		return policy.Masked
	case isLongText(text):
		return e.mask(text)
	}
	// The masker spares a port or a size only beside its name.
	label := name + " = "
	if masked, labelled := strings.CutPrefix(e.mask(label+text), label); labelled {
		return masked
	}
	return policy.Masked
}

var (
	hexadecimal = regexp.MustCompile(`^[0-9a-fA-F]{32,}$`)
	oneToken    = regexp.MustCompile(`^[^\s:]{16,}$`)
)

// looksRandom tells a key or a generated password from a name by how often it switches between cases and digits.
func looksRandom(text string) bool {
	if !oneToken.MatchString(text) {
		return false
	}
	classes := []func(rune) bool{unicode.IsUpper, unicode.IsLower, unicode.IsDigit}
	switches := 0
	last := -1
	for _, r := range text {
		class := slices.IndexFunc(classes, func(is func(rune) bool) bool { return is(r) })
		startsWord := last == 0 && class == 1
		if class >= 0 && last >= 0 && class != last && !startsWord {
			switches++
		}
		last = class
	}
	mixedCase := strings.ContainsFunc(text, unicode.IsUpper) && strings.ContainsFunc(text, unicode.IsLower)
	return hexadecimal.MatchString(text) || mixedCase && 10*switches >= 3*len(text)
}

func isLongText(value any) bool {
	text, _ := value.(string)
	return strings.Contains(strings.TrimSpace(text), "\n")
}

// elementLines writes one member of a set. A network rule has a line for each of its peers.
func (e *editor) elementLines(name string, element any) []line {
	fields, isObject := element.(map[string]any)
	switch {
	case isNetworkRule(fields):
		return e.networkRuleLines(name, fields)
	case isObject:
		return []line{{key: keyOf(element), words: e.fieldWords(fields)}}
	default:
		return []line{{key: keyOf(element), words: e.words(name, element)}}
	}
}

// keyOf is the same for two values that differ only in what is empty.
func keyOf(value any) string {
	switch value := value.(type) {
	case map[string]any:
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if !isEmpty(value[name]) {
				parts = append(parts, fmt.Sprintf("%q:%s", name, keyOf(value[name])))
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	case []any:
		parts := make([]string, len(value))
		for i, element := range value {
			parts[i] = keyOf(element)
		}
		return "[" + strings.Join(parts, ",") + "]"
	default:
		return fmt.Sprintf("%#v", value)
	}
}

// isNetworkRule knows the rules of a security group.
func isNetworkRule(fields map[string]any) bool {
	_, hasPorts := fields["from_port"]
	_, hasNetworks := fields["cidr_blocks"]
	return hasPorts && hasNetworks
}

func (e *editor) networkRuleLines(name string, rule map[string]any) (lines []line) {
	traffic := e.words("protocol", rule["protocol"]) + " " + e.words("from_port", rule["from_port"])
	if last := rule["to_port"]; !sameValue(rule["from_port"], last) {
		traffic += "-" + e.words("to_port", last)
	}
	if rule["protocol"] == "-1" {
		traffic = "all traffic"
	} else if rule["from_port"] == (unknownValue{}) {
		traffic = "ports " + notKnownYet
	}
	direction := " from "
	if name == "egress" {
		direction = " to "
	}
	var peers []any
	for _, list := range []string{"cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups"} {
		peers = append(peers, members(rule[list])...)
	}
	if rule["self"] == true {
		peers = append(peers, "itself")
	}
	for _, peer := range peers {
		key := keyOf([]any{rule["protocol"], rule["from_port"], rule["to_port"], peer})
		lines = append(lines, line{key: key, words: traffic + direction + e.words("cidr_blocks", peer)})
	}
	return lines
}

// members takes a lone value for a list of one.
func members(value any) []any {
	if list, isList := value.([]any); isList || isEmpty(value) {
		return list
	}
	return []any{value}
}

func cutEnd(text string, limit int) string {
	if letters := []rune(text); len(letters) > limit {
		return string(letters[:limit-1]) + "…"
	}
	return text
}

// cutToDifference drops most of what two long values start with, as two ARNs or images differ only near their ends.
func cutToDifference(before, after string) (string, string) {
	const context = 20
	old := []rune(before)
	now := []rune(after)
	shared := sharedStart(old, now)
	if max(len(old), len(now)) > maxValue && shared > context {
		before = "…" + string(old[shared-context:])
		after = "…" + string(now[shared-context:])
	}
	return cutEnd(before, maxValue), cutEnd(after, maxValue)
}

func sharedStart(a, b []rune) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// cutLine takes the middle out of a long line that would otherwise look like one of those that it is shown against.
func cutLine(text string, against []string) string {
	const context = maxLine / 4
	letters := []rune(text)
	shared := 0
	for _, other := range against[:min(len(against), maxLines)] {
		shared = max(shared, sharedStart(letters, []rune(other)))
	}
	if len(letters) > maxLine && shared > 2*context {
		text = string(letters[:context]) + "…" + string(letters[shared-context:])
	}
	return cutEnd(text, maxLine)
}

func cutLines(lines, against []string) (cut []string) {
	for _, text := range lines[:min(len(lines), maxLines)] {
		cut = append(cut, cutLine(text, against))
	}
	if len(lines) > maxLines {
		cut = append(cut, fmt.Sprintf("%d others", len(lines)-maxLines))
	}
	return cut
}
