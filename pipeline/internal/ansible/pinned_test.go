package ansible

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatPinsRequirements(t *testing.T) {
	commit := strings.Repeat("ab", 20)
	const role = "{name: acme.nginx, version: 3.1.4}"
	for text, want := range map[string]bool{
		"[" + role + "]": true,
		"{roles: [" + role + "], collections: [{name: acme.tools, version: '==1.2.3'}]}":      true,
		"[{name: a, src: 'git@example.test:acme/a.git', version: " + commit + "}]":            true,
		"collections: [{name: 'https://example.test/a', type: git, version: " + commit + "}]": true,
		"[{name: a, src: 'https://example.test/a.git', version: 1.2.3}]":                      false,
		"[{name: a, src: 'https://example.test/a', version: 1.2.3}]":                          false,
		"[{name: acme.nginx, version: main}]":                                                 false,
		"[" + role + ", acme.other]":                                                          false,
		"[" + role + ", {include: more.yml}]":                                                 false,
		"collections: [{name: acme.tools, version: '>=1.2.3'}]":                               false,
		"collections: [{name: acme.tools, type: dir, version: 1.2.3}]":                        false,
		"[{src: requirements.yml, version: 1.2.3}]":                                           false,
		"[": false,
		"":  false,
	} {
		p := Playbook{Dir: t.TempDir()}
		if err := os.WriteFile(filepath.Join(p.Dir, "requirements.yml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, got := p.PinnedBy([]string{"requirements.yml"}); got != want {
			t.Errorf("%s: want pinned to be %t", text, want)
		}
	}
}

func TestADependencyIsNotPinned(t *testing.T) {
	p := Playbook{Galaxy: t.TempDir()}
	pinned := Pinned{names: map[string]bool{"acme.nginx": true}}
	for i, role := range []string{"acme.nginx", "acme.dependency"} {
		if err := os.MkdirAll(filepath.Join(p.rolesDir(), role), 0o700); err != nil {
			t.Fatal(err)
		}
		if got := p.InstalledOnly(pinned); got != (i == 0) {
			t.Errorf("with %s: got %t", role, got)
		}
	}
}
