package policy

import "testing"

func TestMatch(t *testing.T) {
	for _, test := range []struct {
		pattern, text string
		want          bool
	}{
		{"*", "", true},
		{"a.*", `a.b["x/y.z"]`, true},
		{"a*b*c", "a-c-b-c", true},
		{"a.b[0]", "a.b[0]", true},
		{"a.b[0]", "a.b0", false},
		{"a.?", "a.b", false},
		{"a.b", "a.bc", false},
		{"ab*bc", "abc", false},
		{"", "a", false},
	} {
		if got := Match(test.pattern, test.text); got != test.want {
			t.Errorf("Match(%q, %q) = %t", test.pattern, test.text, got)
		}
	}
}
