package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// storedProviders returns the programs of providers that take up room in data_dir.
func (w *world) storedProviders() (programs []string) {
	_ = filepath.WalkDir(w.DataDir(), func(path string, file fs.DirEntry, err error) error {
		if err == nil && file.Type().IsRegular() && strings.HasPrefix(file.Name(), "terraform-provider-") {
			programs = append(programs, path)
		}
		return nil // a job's folder may go meanwhile
	})
	return programs
}

// tampers lists its provider's folder before and after it tries to change it.
const tampers = `
resource "random_pet" "name" {
  provisioner "local-exec" {
    command = <<-END
      cd .terraform/providers/*/*/random/*/* && ls > $HOST/seen
      chmod -R u+w . ; touch added ; for file in terraform-*; do rm "$file" ; echo x >> "$file" ; done ; ls > $HOST/left
    END
  }
}
`

// onlyProvider expects one copy in data_dir, which tampers has seen and not changed.
func (w *world) onlyProvider() string {
	w.t.Helper()
	w.says(w.readIfThere(w.hostFile("seen")), "terraform-provider-random")
	w.onHost("left", w.readIfThere(w.hostFile("seen")))
	stored := w.storedProviders()
	if len(stored) != 1 || strings.HasSuffix(w.readIfThere(stored[0]), "x\n") {
		w.t.Fatalf("want one copy, unchanged, and got %q", stored)
	}
	return stored[0]
}

func TestEnvironmentsShareAProviderThatNoToolCanWrite(t *testing.T) {
	w := newWorld(t, files{"stg/main.tf": backend("stg") + tampers, "prod/main.tf": backend("prod") + `resource "random_pet" "name" {}`})
	const stg = `
  stg: {approvers: [noor], env: {TF_CLI_CONFIG_FILE: "$PROVIDERS"}, terraform: {dir: stg}}`
	const prod = `
  prod: {approvers: [noor], env: {TF_CLI_CONFIG_FILE: "$PROVIDERS"}, terraform: {dir: prod}}`
	w.serve(stg + prod)
	waiting := w.next("prod", policy.Waiting)
	w.apply(noor, w.next("stg", policy.Waiting))
	stored := w.onlyProvider()

	// An earlier release left no store, and a copy for each environment.
	w.must(w.Stop())
	earlier := filepath.Join(w.DataDir(), "cache", "prod")
	w.must(os.MkdirAll(filepath.Dir(earlier), 0o700))
	w.must(os.Rename(filepath.Join(w.DataDir(), "providers"), earlier))
	w.serve(stg + prod)
	w.apply(noor, waiting)
	w.says(w.readIfThere(w.stateFile("prod")), "random_pet")
	if now := w.storedProviders(); !slices.Equal(now, []string{stored}) {
		t.Fatalf("after the upgrade there are %q", now)
	}
}

func TestARunAsUserRunsAStoredProviderAndCannotWriteIt(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, files{"prod/main.tf": backend("prod") + tampers})
	if os.Geteuid() != 0 {
		w.againAsRootOfANamespace()
		return
	}
	w.must(errors.Join(os.Chmod(filepath.Dir(w.Dir), 0o711), os.Chmod(w.Dir, 0o711)))
	provider := filepath.Join(testtools.Root(), ".tools", "plugins", "registry.terraform.io", "hashicorp", "random")
	w.putOnHost("mirror.tfrc", fmt.Sprintf("provider_installation {\n filesystem_mirror { path = %q }\n}\n", w.hostFile("mirror")))
	w.runOnHost("mkdir", "-p", "mirror/registry.terraform.io/hashicorp")
	w.runOnHost("cp", "-R", provider, "mirror/registry.terraform.io/hashicorp")
	w.runOnHost("chown", "-R", fmt.Sprint(nobody), w.hostFile(""), filepath.Dir(w.stateFile("prod")))
	w.serveWith(stage.Settings{More: "sandbox: off", Environments: fmt.Sprintf(
		"  prod: {approvers: [noor], run_as: nobody, env: {TF_CLI_CONFIG_FILE: $HOST/mirror.tfrc}, terraform: {dir: prod, binary: %q}}",
		w.openToAll(testtools.Program(t, "terraform")))})
	w.apply(noor, w.next("prod", policy.Waiting))
	w.onlyProvider()
}

func TestAPinnedRoleIsInstalledOnce(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample)
	role, err := w.GitHub.CreateRepo("acme/motd", lee, w.change("Start", files{"meta/main.yml": "dependencies: []\n", "tasks/main.yml": writes("motd", "{{ word }}")}))
	w.must(err)
	site := func(word string) files {
		return files{"ansible/site.yml": "- {hosts: web, gather_facts: false, vars: {word: " + word + "}, roles: [motd]}\n"}
	}
	w.merge(mika, "Use the role", site("first").with(files{
		"ansible/requirements.yml": fmt.Sprintf("- {name: motd, scm: git, src: 'file://%s', version: '%s'}\n", role.Dir(), w.headOf(role.Dir())),
	}))
	w.serve("  prod: {approvers: [noor], ansible: {dir: ansible, inventory: hosts.ini, recheck: false}}")
	w.next("prod", policy.Waiting)

	w.must(os.RemoveAll(role.Dir()))
	w.merge(mika, "Say something else", site("second"))
	w.apply(noor, w.next("prod", policy.Waiting))
	w.onHost("web1-motd", "second")
}

func TestACachedModuleIsScreenedAndOutlivesNoPreviewTimeCode(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample)
	module, err := w.GitHub.CreateRepo("acme/shared", lee, w.change("Start", files{"main.tf": `
variable "program" {}
data "terraform_remote_state" "other" {
  count   = 0
  backend = "kubernetes"
  config  = { exec = { command = var.program } }
}
`}))
	w.must(err)
	calls := func(program string) files {
		return files{"terraform/shared.tf": fmt.Sprintf("module \"shared\" {\n source = \"git::file://%s?ref=%s\"\n program = %q\n}\n", module.Dir(), w.headOf(module.Dir()), program)}
	}
	first := calls("one")
	second := calls("two")
	w.merge(mika, "Use the module", first)
	w.deploy(prodTerraform)

	w.must(os.RemoveAll(module.Dir()))
	w.merge(mika, "Have it run something else", second)
	w.says(w.next("prod", policy.Held).Plain(), "exec")

	w.merge(mika, "Run a program in the root", first.with(files{"terraform/own.tf": `ephemeral "terraform_data" "own" {}`}))
	held := w.next("prod", policy.Held)
	w.click(noor, held, "Accept", "It is harmless")
	w.says(w.becomes(held, policy.Failed).Plain(), "Failed to download module")
}

func (w *world) headOf(repository string) string {
	w.t.Helper()
	commit, err := exec.CommandContext(w.patient(), "git", "-C", repository, "rev-parse", "HEAD").Output()
	w.must(err)
	return string(bytes.TrimSpace(commit))
}
