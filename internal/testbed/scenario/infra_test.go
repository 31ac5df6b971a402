package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/policy"
)

// Environments for the sample repository. Append lines to add keys.
const (
	prodTerraform = `
  prod:
    approvers: [mika, noor, sam]
    terraform: {dir: terraform}
`
	prodBoth = prodTerraform + "    ansible: {dir: ansible, inventory: hosts.ini}\n"
	// The recheck is a third of Ansible's runs, so long stories about something else do without it.
	prodBothNoRecheck = prodTerraform + "    ansible: {dir: ansible, inventory: hosts.ini, recheck: false}\n"
)

// backend keeps an environment's state in $STATE.
func backend(env string) string {
	return fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = \"$STATE/%s.tfstate\"\n  }\n}\n", env)
}

// resource is a terraform_data whose input can be read back from the state.
func resource(name, input string) string {
	return fmt.Sprintf("resource \"terraform_data\" %q {\n  input = %q\n}\n", name, input)
}

// play runs tasks on the group web.
func play(tasks string) string {
	return "- hosts: web\n  gather_facts: false\n  tasks:\n" + tasks
}

// writes is a task that puts a file on each host: $HOST/HOSTNAME-file.
func writes(file, content string) string {
	return fmt.Sprintf(`    - name: Write %s
      ansible.builtin.copy: {dest: "$HOST/{{ inventory_hostname }}-%[1]s", content: %q, mode: "0644"}
`, file, content)
}

// localHosts is an inventory whose hosts are all this machine.
func localHosts(names ...string) string {
	inventory := "[web]\n"
	for _, name := range names {
		inventory += name + ` ansible_connection=local ansible_pipelining=true ansible_python_interpreter="{{ ansible_playbook_python }}"` + "\n"
	}
	return inventory
}

// sample has one resource, app, and one task, which writes motd on web1.
var sample = files{
	"README.md":            "Infrastructure\n",
	"terraform/backend.tf": backend("prod"),
	"terraform/main.tf":    resource("app", "v1"),
	"ansible/hosts.ini":    localHosts("web1"),
	"ansible/site.yml":     play(writes("motd", "hello")),
}

// deploy starts the bot, and has Noor approve prod's first run.
func (w *world) deploy(environments string) {
	w.t.Helper()
	w.serve(environments)
	w.apply(noor, w.next("prod", policy.Waiting))
}

// tfstate is what the tests read of a state file.
type tfstate struct {
	Version   string `json:"terraform_version"`
	Serial    int    `json:"serial"`
	Lineage   string `json:"lineage"`
	Resources []struct {
		Name      string `json:"name"`
		Instances []struct {
			Attributes struct {
				ID    string `json:"id"`
				Input struct {
					Value json.RawMessage `json:"value"`
				} `json:"input"`
			} `json:"attributes"`
		} `json:"instances"`
	} `json:"resources"`
}

func (w *world) stateFile(env string) string { return filepath.Join(w.Dir, "state", env+".tfstate") }

func (w *world) state(env string) (state tfstate) {
	w.t.Helper()
	if text := w.readIfThere(w.stateFile(env)); text != "" {
		w.must(json.Unmarshal([]byte(text), &state))
	}
	return state
}

// inState expects the input of a terraform_data in the state file. Empty means that there is no such resource.
func (w *world) inState(env, name, want string) {
	w.t.Helper()
	got := ""
	for _, r := range w.state(env).Resources {
		if r.Name == name && len(r.Instances) > 0 {
			w.must(json.Unmarshal(r.Instances[0].Attributes.Input.Value, &got))
		}
	}
	if got != want {
		w.t.Fatalf("the state of %s has %s = %q, want %q", env, name, got, want)
	}
}

func (w *world) hostFile(name string) string { return filepath.Join(w.Dir, "host", name) }

// program is in $BIN, apart from $HOST since a preview can make no file beside a program.
func (w *world) program(name string) string { return filepath.Join(w.Dir, "bin", name) }

// onHost expects the content of a file in $HOST. Empty means that there is no such file.
func (w *world) onHost(name, want string) {
	w.t.Helper()
	if got := w.readIfThere(w.hostFile(name)); got != want {
		w.t.Fatalf("the host has %s = %q, want %q", name, got, want)
	}
}

func (w *world) readIfThere(path string) string {
	w.t.Helper()
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		w.must(err)
	}
	return string(content)
}
