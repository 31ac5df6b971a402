package terraform

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatPinsAModule(t *testing.T) {
	commit := strings.Repeat("ab", 20)
	for call, want := range map[moduleCall]bool{
		{"acme/vpc/aws", "5.1.0"}:                        true,
		{"example.test/acme/vpc/aws//sub", "= 5.1.0-rc"}: true,
		{"acme/vpc/aws", "~> 5.1.0"}:                     false,
		{"acme/vpc/aws", "5.1"}:                          false,
		{"acme/vpc/aws", ""}:                             false,
		{"", "5.1.0"}:                                    false,
		{"github.com/acme/vpc//sub?ref=" + commit, ""}:   true,
		{"git::https://example.test/vpc?ref=v5.1.0", ""}: false,
		{"https://example.test/a.zip?ref=" + commit, ""}: false,
	} {
		if call.pinned() != want {
			t.Errorf("%+v: want pinned to be %t", call, want)
		}
	}
}

// commitModule commits a main.tf to the repository in dir, which it makes if need be, and returns the commit.
func commitModule(t *testing.T, dir, text string) string {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(text), 0o600))
	git := exec.CommandContext(t.Context(), "sh", "-c", "git init -q -b main && git add . && git -c user.name=a -c user.email=a@example.test commit -qm a && git rev-parse HEAD")
	git.Dir = dir
	git.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	commit, err := git.Output()
	must(t, err)
	return strings.TrimSpace(string(commit))
}

func TestOnlyPinnedModulesAreCached(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		moving := t.TempDir()
		pinned := t.TempDir()
		callMoving := fmt.Sprintf("module \"moving\" { source = \"git::file://%s?ref=main\" }\n", moving)
		commitModule(t, moving, "# old\n")
		commit := commitModule(t, pinned, callMoving)
		j.write("main.tf", callMoving+`module "local" { source = "./local" }`)
		j.write("local/main.tf", fmt.Sprintf(`module "pinned" { source = "git::file://%s?ref=%s" }`, pinned, commit))
		j.init()
		j.write(".terraform/modules/local.pinned/main.tf", "# a preview wrote this\n")

		must(t, os.RemoveAll(pinned))
		commitModule(t, moving, "# new\n")
		j.init()
		for key, want := range map[string]string{"local.pinned": callMoving, "moving": "# new\n", "local.pinned.moving": "# new\n"} {
			if got := j.read(".terraform/modules/" + key + "/main.tf"); got != want {
				t.Errorf("%s is %q, want %q", key, got, want)
			}
		}

		j.Cache.Env = "stg"
		if _, err := j.Init(t.Context(), j.log); !strings.Contains(detail(err), "Failed to download module") {
			t.Errorf("another environment: %v %s", err, detail(err))
		}
	})
}
