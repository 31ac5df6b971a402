package summary

import (
	"fmt"
	"strings"
)

// Row is one thing that a run does, or several alike.
type Row struct {
	Line    []Span
	Loss    string   // what is gone for good
	Details []string // the most telling first
	Aside   []string // what a card has no room for
	Diff    string   // may hold secrets, so it never goes to GitHub
	Keys    []string // of the changes or the task that it tells of
	Grave   bool     // it is not cut short with the rest of its list
}

// Span is a piece of a line. Its text may be the user's.
type Span struct {
	Text  string
	Style Style
}

// Style is how a span stands out, where the medium can show that.
type Style int

// The styles.
const (
	Plain Style = iota
	Strong
	Code
)

func plain(text string) Span  { return Span{text, Plain} }
func strong(text string) Span { return Span{text, Strong} }
func code(text string) Span   { return Span{text, Code} }

// String returns the row's line without its styles.
func (r Row) String() string {
	var line strings.Builder
	for _, span := range r.Line {
		line.WriteString(span.Text)
	}
	return line.String()
}

// Few joins the first words of a list, and counts the rest.
func Few(words []string, most int) string {
	if len(words) <= most+1 {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
}

// groupBy keeps the order in which each key first comes.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	places := map[string]int{}
	for _, item := range items {
		name := key(item)
		if _, seen := places[name]; !seen {
			places[name] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[name]] = append(groups[places[name]], item)
	}
	return groups
}

// trueFirst orders two things by whether each has a quality.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// Count puts a number before a noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
