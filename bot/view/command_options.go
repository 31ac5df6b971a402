package view

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
)

// What a phone's keyboard makes of quotes and of one or two hyphens.
var (
	straightQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`, "‘", "'", "’", "'", "‚", "'")
	shortDashes    = strings.NewReplacer("—", "-", "–", "-", "‒", "-", "―", "-", "−", "-", "‐", "-", "‑", "-", "_", "-")
)

// singleQuotedKey is an instance key in the quotes that Terraform does not take.
var singleQuotedKey = regexp.MustCompile(`\['([^'"]*)'\]`)

// splitOutside cuts text at each separator that is neither in quotes nor in brackets, and drops the empty pieces.
func splitOutside(text string, separates func(rune) bool) (pieces []string) {
	var closers []rune
	closerOf := map[rune]rune{'"': '"', '\'': '\'', '`': '`', '[': ']'}
	start := 0
	escaped := false
	for i, r := range text {
		var awaited rune
		if len(closers) > 0 {
			awaited = closers[len(closers)-1]
		}
		inKey := awaited == '"' && slices.Contains(closers, ']')
		switch {
		case escaped:
		case r == awaited:
			closers = closers[:len(closers)-1]
		case closerOf[r] != 0 && !inKey:
			closers = append(closers, closerOf[r])
		case awaited == 0 && separates(r):
			pieces = append(pieces, text[start:i])
			start = i + len(string(r))
		}
		escaped = r == '\\' && !escaped
	}
	return slices.DeleteFunc(append(pieces, text[start:]), func(piece string) bool { return piece == "" })
}

// unquote takes off the quotes that a shell would, and a card's code formatting.
func unquote(word string) string {
	for _, quote := range []string{"`", "'", `"`} {
		if len(word) >= 2 && strings.HasPrefix(word, quote) && strings.HasSuffix(word, quote) {
			word = word[1 : len(word)-1]
		}
	}
	return word
}

// readValues returns the entries of a list that commas or spaces divide.
func readValues(text string) (values []string) {
	divides := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	for _, word := range splitOutside(straightQuotes.Replace(text), divides) {
		for _, value := range splitOutside(unquote(word), func(r rune) bool { return r == ',' }) {
			value = strings.NewReplacer(`[\"`, `["`, `\"]`, `"]`).Replace(strings.TrimSpace(value))
			if value = singleQuotedKey.ReplaceAllString(value, `["$1"]`); !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	return values
}

func isOption(word string) bool {
	return strings.HasPrefix(shortDashes.Replace(word), "-") && !strings.HasPrefix(word, "_")
}

// readOptions takes the options out of what follows /plangate plan, and returns the words that are left.
func readOptions(text string) (q policy.Request, rest []string, err error) {
	words := splitOutside(straightQuotes.Replace(text), unicode.IsSpace)
	next := func() (word string) {
		if len(words) > 0 && !isOption(words[0]) {
			word, words = words[0], words[1:]
		}
		return word
	}
	for len(words) > 0 {
		word := unquote(words[0])
		words = words[1:]
		if !isOption(word) {
			rest = append(rest, word)
			continue
		}
		if strings.Trim(shortDashes.Replace(word), "-") == "" { // a keyboard has put a space after the dash
			word += next()
		}
		name, value, _ := strings.Cut(word, "=")
		option, err := findOption(&q, name)
		if err != nil {
			return q, nil, err
		}
		for value == "" || strings.HasSuffix(value, ",") { // as in "--limit = web1, web2"
			more := next()
			if more == "" {
				break
			}
			value += strings.TrimPrefix(more, "=")
		}
		values := readValues(value)
		if len(values) == 0 {
			return q, nil, policy.Refusal(fmt.Sprintf("--%s needs a value, as in --%[1]s=%s.", option.Name, option.Example))
		}
		*option.Values = append(*option.Values, values...)
		if err := option.Check(); err != nil {
			return q, nil, err
		}
	}
	return q, rest, nil
}

func findOption(q *policy.Request, typed string) (policy.Option, error) {
	name := strings.ToLower(strings.TrimLeft(shortDashes.Replace(typed), "-"))
	options := q.Options()
	names := each(options, func(o policy.Option) string { return o.Name })
	if i := slices.Index(names, name); i >= 0 {
		return options[i], nil
	}
	return policy.Option{}, policy.Refusal(fmt.Sprintf("/plangate plan has no option %.40q. Did you mean --%s? It takes --%s.",
		typed, config.Nearest(name, names), strings.Join(names, ", --")))
}

// readRun understands a run's number as people write it: 41, #41 or run 41.
func readRun(words []string) (id int64, ok bool) {
	text := strings.TrimPrefix(strings.ToLower(strings.Join(words, " ")), "run")
	id, err := strconv.ParseInt(strings.TrimPrefix(bare(strings.TrimSpace(text)), "#"), 10, 64)
	return id, err == nil && id > 0
}
