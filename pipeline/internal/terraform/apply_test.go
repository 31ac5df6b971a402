package terraform

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

func TestStalePlans(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		wantStale := func(what string, err error) {
			t.Helper()
			if !errors.Is(err, ErrStale) {
				t.Errorf("%s: got %v\n%s", what, err, detail(err))
			}
		}
		j.write("main.tf", "variable \"v\" {}\nvariable \"e\" {\n  ephemeral = true\n  default = 1\n}\n"+
			`resource "terraform_data" "a" { input = var.v }`)
		j.VarFiles = []string{j.write("my.tfvars", "v = 1")}
		j.init()
		j.plan()
		must(t, j.apply())
		wantStale("applied already", j.apply())

		j.write("my.tfvars", "v = 2")
		j.plan()
		j.write("my.tfvars", "v = 3")
		wantStale("another value", j.apply())
		j.write("my.tfvars", "v = 2")

		other := *j
		if other.Binary = testtools.Program(t, "tofu"); j.isOpenTofu() {
			other.Binary = testtools.Program(t, "terraform")
		}
		must(t, os.Remove(j.shownFile(j.planFile)))
		wantStale("the other engine's show", other.MaskPlanSecrets(t.Context(), j.planFile))
		wantStale("the other engine", other.apply())

		lineage := j.state().Lineage
		state, err := os.ReadFile(j.BackendConfig["path"])
		must(t, err)
		must(t, os.WriteFile(j.BackendConfig["path"], []byte(strings.ReplaceAll(string(state), lineage, "another")), 0o600))
		wantStale("another state", j.apply())
	})
}

func TestFailureThatQuotesARefusalIsNotStale(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		j.write("main.tf", `
resource "terraform_data" "a" {
  provisioner "local-exec" {
    command = "printf '\\n\\nError: Saved plan is stale\\n\\nplan files cannot be transferred between different\\n'; exit 1"
  }
}`)
		j.init()
		j.plan()
		if err := j.apply(); errors.Is(err, ErrStale) || !strings.HasPrefix(detail(err), "Error: local-exec provisioner error") {
			t.Errorf("got %v\n%s", err, detail(err))
		}
		if path, ok := j.ErroredState(); ok {
			t.Errorf("the state was saved, yet there is %s", path)
		}
	})
}

func TestVariablesAtApply(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		j.write("main.tf", `
variable "size" { type = object({ n = number, tags = optional(set(string), []) }) }
output "size" { value = var.size.n }`)
		j.write("terraform.tfvars", "size = { n = 1 }")
		j.Runner.Env = append(j.Runner.Env, "TF_VAR_size={ n = 0 }")
		j.VarFiles = []string{j.write("my.tfvars", `size = { n = "2" }`)}
		j.init()
		j.plan()
		must(t, j.apply())

		j.write("token.tf", `variable "token" { ephemeral = true }`)
		j.write("my.tfvars", "size = { n = \"3\" }\ntoken = \"t\"")
		j.plan()
		must(t, j.apply())
		if got := string(j.state().Outputs["size"].Value); got != "3" {
			t.Errorf("size = %s", got)
		}
	})
}

func TestBackendThatRefusesTheState(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if _, password, _ := r.BasicAuth(); r.Method != http.MethodGet || password != `p"${w}%{d}\` {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			w.WriteHeader(http.StatusNotFound)
		}))
		defer backend.Close()
		j.write("backend.tf", "terraform {\n  backend \"http\" {}\n}\n"+`resource "terraform_data" "a" {}`)
		j.BackendConfig = map[string]string{"address": backend.URL, "username": "bot", "password": `p"${w}%{d}\`, "retry_max": "0"}
		j.init()
		if state := j.state(); state.Lineage != "" {
			t.Errorf("before the first apply: %+v", state)
		}
		j.plan()
		must(t, j.Reinit(t.Context(), j.log))
		err := j.apply()
		if _, ok := j.ErroredState(); !ok || errors.Is(err, ErrStale) || !strings.Contains(detail(err), "Failed to persist state") {
			t.Errorf("errored state: %t; got %v\n%s", ok, err, detail(err))
		}
	})
}
