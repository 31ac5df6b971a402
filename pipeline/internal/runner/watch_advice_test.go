package runner

import (
	"path/filepath"
	"testing"
)

func TestOnlyAFileOfTheRepositoryIsLeftOut(t *testing.T) {
	top := t.TempDir()
	inRepository := func(name string) bool {
		return name == "shared/a b.txt" || name == "shared/c.txt" || name == "other/main.tf"
	}
	for problem, want := range map[string]string{
		`on main.tf line 3: no file exists at "./../shared/a b.txt"; this`:   "shared/a b.txt",
		"Searched in:\n\t" + top + "/shared/a b.txt\n":                       "shared/a b.txt",
		"Unable to retrieve file " + top + "/root/../shared/c.txt.":          "shared/c.txt",
		`on main.tf line 3: no file exists at "../shared/typo.txt"`:          "",
		"the role 'acme.web' was not found in " + top + "/root/roles:/roles": "",
	} {
		if got := leftOut(problem, top, []string{filepath.Join(top, "root")}, inRepository); got != want {
			t.Errorf("%s: got %q, want %q", problem, got, want)
		}
	}
}
