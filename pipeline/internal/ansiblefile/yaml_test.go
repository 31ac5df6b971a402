package ansiblefile

import (
	"errors"
	"testing"
)

// Each text is as libyaml 0.2.5 reads it.
func TestParseYAML(t *testing.T) {
	for content, want := range map[string]string{
		"a: 1\na: 2":                     "2",
		"<<: [{a: 1}, {a: 2}]":           "1",
		"a: 1\n<<: {a: 2}":               "1",
		"b: 1 # c\u0085a: 2":             "2",
		"\ufeffa: |\r\n  1\r\n":          "1\n",
		"<<: {a: http://b?c ?d}":         "http://b?c ?d",
		`a: "\/ \\/"`:                    `/ \/`,
		"b: \"\\/\"\na: '\\/'":           `\/`,
		"b: &b [*b]\nc: &c 1\n? a\n: *c": "1",
	} {
		root, err := ParseYAML("x", content)
		if got := root.Field("a").String(); err != nil || got != want {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
}

func TestOnlyWhatAnsibleRefusesIsASyntaxError(t *testing.T) {
	for content, want := range map[string]error{
		"a: [":                  ErrSyntax,
		"a: why?\n b: 1":        ErrSyntax,
		"a: 1\n\ufeff# b\n":     ErrUnreadable,
		"a: {b: !c, d: e}":      ErrUnreadable,
		"%YAML 1.2\n---\na: [":  ErrUnreadable,
		`{"a": "\ud83d\ude00"}`: ErrUnreadable,
	} {
		if _, err := ParseYAML("x", content); !errors.Is(err, want) {
			t.Errorf("%q: %v", content, err)
		}
	}
}
