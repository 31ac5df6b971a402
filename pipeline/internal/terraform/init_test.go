package terraform

import (
	"archive/zip"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func TestInitRefusesStateInTheCheckout(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		safe := filepath.Join(j.outside, "state")
		must(t, os.Symlink(j.Dir, filepath.Join(j.outside, "folder")))
		must(t, os.Symlink(filepath.Join(j.Dir, "later"), filepath.Join(j.outside, "dangling")))
		for _, test := range []struct {
			name, backend, workspace string
			config                   map[string]string
		}{
			{"no backend", "", "", map[string]string{"path": safe}},
			{"no path", localBackend, "", nil},
			{"relative", localBackend, "", map[string]string{"path": "../state"}},
			{"absolute", localBackend, "default", map[string]string{"path": filepath.Join(j.Checkout, "state")}},
			{"linked folder", localBackend, "", map[string]string{"path": filepath.Join(j.outside, "folder", "state")}},
			{"dangling link", localBackend, "", map[string]string{"path": filepath.Join(j.outside, "dangling")}},
			{"workspace", localBackend, "blue", map[string]string{"path": safe}},
		} {
			j.write("backend.tf", test.backend+`resource "terraform_data" "a" {}`)
			j.Workspace, j.BackendConfig = test.workspace, test.config
			if _, err := j.Init(t.Context(), j.log); !errors.Is(err, ErrStateInWorkspace) {
				t.Errorf("%s: got %v %s", test.name, err, detail(err))
			}
		}
	})
}

func TestWorkspaces(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		j.write("main.tf", `output "name" { value = terraform.workspace }`)
		j.write(".terraform/environment", "committed")
		j.Runner.Env = append(j.Runner.Env, "TF_WORKSPACE=inherited")
		j.BackendConfig["workspace_dir"] = filepath.Join(j.outside, "workspaces")
		for _, j.Workspace = range []string{"default", "blue"} {
			j.init()
			j.plan()
			must(t, j.apply())
			if got := string(j.state().Outputs["name"].Value); got != `"`+j.Workspace+`"` {
				t.Errorf("applied in %s, want %s", got, j.Workspace)
			}
		}
		_, err := os.Stat(filepath.Join(j.outside, "workspaces", "blue", "terraform.tfstate"))
		must(t, err)

		j.Workspace = "bleu"
		if _, err := j.Init(t.Context(), j.log); !strings.Contains(detail(err), "workspace new") {
			t.Errorf("a workspace that does not exist: %v %s", err, detail(err))
		}
	})
}

func TestProvidersAndModulesAcrossARestore(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		const provider = "terraform {\n  required_providers {\n    random = { source = \"registry.terraform.io/hashicorp/random\" }\n  }\n}\n"
		registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			archive := zip.NewWriter(w)
			_ = archive.AddFS(fstest.MapFS{"main.tf": {Mode: 0o644, Data: []byte(provider + `resource "random_password" "p" { length = 20 }`)}})
			_ = archive.Close()
		}))
		defer registry.Close()
		j.write("main.tf", `module "m" { source = "`+registry.URL+`/m.zip" }`)
		if j.init() {
			t.Error("locked without a lock file")
		}
		if !j.plan().UsesProviders {
			t.Error("the plan uses no provider")
		}
		must(t, os.RemoveAll(filepath.Join(j.Dir, dataDir, "providers")))
		must(t, os.RemoveAll(j.Cache.DataDir))
		registry.Close()
		planned, err := os.ReadFile(filepath.Join(j.Dir, lockFile))
		must(t, err)
		must(t, j.Reinit(t.Context(), j.log))
		if now, _ := os.ReadFile(filepath.Join(j.Dir, lockFile)); string(now) != string(planned) {
			t.Errorf("the lock file became\n%s", now)
		}
		must(t, j.apply())
		if state := j.state(); state.Resources != 1 {
			t.Errorf("got %+v", state)
		}

		j.write(lockFile, regexp.MustCompile(`h1:.{8}`).ReplaceAllString(string(planned), "h1:AAAAAAAA"))
		must(t, os.RemoveAll(filepath.Join(j.Dir, dataDir, "providers")))
		if err := j.Reinit(t.Context(), j.log); !strings.Contains(detail(err), "checksums") {
			t.Errorf("with another provider's checksum: %v %s", err, detail(err))
		}

		j.write("main.tf", provider)
		j.write(lockFile, "")
		if locked, err := j.Init(t.Context(), j.log); !locked || !strings.Contains(detail(err), "Provider dependency changes detected") {
			t.Errorf("with an outdated lock file: %v %s", err, detail(err))
		}
	})
}

func TestBackendSecretsAreMasked(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		j.BackendConfig["password"] = "CANARY_backend"
		_, err := j.Init(t.Context(), j.log)
		shown := j.Mask.String(j.logged())
		if err == nil || !strings.Contains(shown, "password") || strings.Contains(shown, "CANARY") || j.Mask.String("CANARY_backend") != "***" {
			t.Errorf("got %v and\n%s", err, shown)
		}
		if left, _ := filepath.Glob(filepath.Join(j.Scratch, "*backend*")); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	})
}
