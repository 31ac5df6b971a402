package runner

import "testing"

func TestNamesTask(t *testing.T) {
	for yaml, want := range map[string]bool{
		"- name: Write motd (v1)\n  copy: {}\n":     true,
		"- copy: {}\r\n  name: Write motd (v1)\r\n": true,
		`- {name: "Write motd (v1)", copy: {}}`:     true,
		"- name: 'Write motd (v1)' # for now":       true,
		"- name: >-\n    Write motd (v1)\n":         true,
		"  # - name: Write motd (v1)\n":             false,
		"- name: Write motd (v1) and issue\n":       false,
		"- name: Do not Write motd (v1)\n":          false,
	} {
		if got := namesTask(yaml, "Write motd (v1)"); got != want {
			t.Errorf("%q: got %t", yaml, got)
		}
	}
}
