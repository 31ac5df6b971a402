package mask

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// shape is a kind of credential that can be told by its look.
type shape struct {
	keyword []byte // a line without it, in any case, cannot match
	pattern func() *regexp.Regexp
}

type shapeRule struct {
	ID       string
	Regex    string
	Path     string
	Keywords []string
}

// byLook leaves out the rules that go by a file's name or by the words nearby. They would take keys of maps, identifiers
// and whole commands for secrets.
func (r shapeRule) byLook() bool {
	return r.Path == "" && !strings.Contains(r.Regex, `[\w.-]{0,50}?`) && !strings.HasPrefix(r.ID, "curl-") && r.ID != "private-key"
}

var httpCredentials = shapeRule{Regex: `\b(?:[Bb]earer|Basic) +([\w.~+/-]{16,}=*)`, Keywords: []string{"bearer ", "basic "}}

// shapes are Gitleaks's rules, by the start of their keywords. Each is compiled when a line first has its keyword.
var shapes = sync.OnceValue(func() (byStart *[startKinds][]shape) {
	var file struct{ Rules []shapeRule }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		panic(err) // the text is part of the program
	}
	byStart = new([startKinds][]shape)
	for _, rule := range append(file.Rules, httpCredentials) {
		if !rule.byLook() {
			continue
		}
		pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(rule.Regex) })
		for _, keyword := range rule.Keywords {
			start := startOf(keyword[0], keyword[1])
			byStart[start] = append(byStart[start], shape{[]byte(keyword), pattern})
		}
	}
	return byStart
})

const startKinds = 1 << 10

// startOf sorts pairs of bytes by the five bits of each that tell letters apart, whatever their case.
func startOf(first, second byte) int { return int(first&31)<<5 | int(second&31) }

// shapesIn finds the cloud and API tokens in a line.
func shapesIn(line []byte) (found []span) {
	if !hasLongCode(line) {
		return nil
	}
	patterns := patternsFor(line)
	if len(patterns) == 0 {
		return nil
	}
	readings := slices.CompactFunc([][]byte{line, withoutPunctuation(line)}, bytes.Equal)
	for _, pattern := range patterns {
		for _, text := range readings {
			for _, at := range pattern.FindAllSubmatchIndex(text, -1) {
				if len(at) > 2 && at[3]-at[2] >= (at[1]-at[0])/2 { // the rest is what ends it
					at = at[2:]
				}
				found = append(found, span{at[0], at[1]})
			}
		}
	}
	return found
}

// hasLongCode spares the patterns most lines: every token has a long run that is not just words in lower case.
func hasLongCode(line []byte) bool {
	const shortest = 16
	for probe := shortest - 1; probe < len(line); probe += shortest { // no such run fits between two probes
		start := probe
		for start > 0 && inCode[line[start]] && inCode[line[start-1]] {
			start--
		}
		for probe < len(line) && inCode[line[probe]] {
			probe++
		}
		if probe-start >= shortest && slices.ContainsFunc(line[start:probe], isDigitOrCapital) {
			return true
		}
	}
	return false
}

func isDigitOrCapital(c byte) bool { return '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' }

var inCode = func() (table [256]bool) {
	for c := range table {
		table[c] = dottedWord.has(byte(c)) || c == '/' || c == '+' || c == '~'
	}
	return table
}()

func patternsFor(line []byte) (patterns []*regexp.Regexp) {
	byStart := shapes()
	for i := range len(line) - 1 {
		for _, s := range byStart[startOf(line[i], line[i+1])] {
			if bytes.EqualFold(line[i:min(i+len(s.keyword), len(line))], s.keyword) && !slices.Contains(patterns, s.pattern()) {
				patterns = append(patterns, s.pattern())
			}
		}
	}
	return patterns
}

var punctuation = regexp.MustCompile(`\\[nrt]?|[,:()\[\]{}<>@&?]|\.(?:\s|$)`)

// withoutPunctuation blanks what ends a token in prose or a URL. The rules are for source code, and expect a quote or a space.
func withoutPunctuation(line []byte) []byte {
	return punctuation.ReplaceAllFunc(line, func(found []byte) []byte { return bytes.Repeat([]byte(" "), len(found)) })
}
