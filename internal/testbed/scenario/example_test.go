package scenario

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// workedExample is docs/example, on a real PostgreSQL and a real sshd.
type workedExample struct {
	*world
	files   files // of the repository, as they are now
	config  string
	backend *url.URL
	login   string
}

// setUpExample does what docs/example-ansible.md asks of its reader.
func setUpExample(t *testing.T) *workedExample {
	e := &workedExample{world: newWorld(t, files{"README.md": "Infrastructure\n"}), files: files{}}
	source := os.DirFS(filepath.Join(testtools.Root(), "docs", "example"))
	e.must(fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(source, path)
		e.files[path] = string(content)
		return err
	}))
	e.config = e.files["plangate.yaml"]
	delete(e.files, "plangate.yaml")

	port, login := e.startSSHD()
	e.login = login
	e.edit("terraform/terraform.tfvars", "/srv/shop", "$HOST", "port = 22", fmt.Sprint("port = ", port), `"deploy"`, `"`+login+`"`)
	e.edit("ansible/site.yml", "/srv/shop", "$HOST")
	e.files["ansible/known_hosts"] = e.readIfThere(e.hostFile("known_hosts"))
	// The host is this machine, which may have no Python but Ansible's own.
	e.files["ansible/group_vars/web.yml"] = "ansible_python_interpreter: \"{{ ansible_playbook_python }}\"\nansible_remote_tmp: $HOST/tmp\n"

	e.putOnHost("clone/main.tf", e.files["terraform/main.tf"])
	e.runOnHost("env", e.places.Replace("TF_CLI_CONFIG_FILE=$PROVIDERS"), "CHECKPOINT_DISABLE=1", "terraform", "-chdir=clone", "init", "-backend=false")
	e.files["terraform/.terraform.lock.hcl"] = e.readIfThere(e.hostFile("clone/.terraform.lock.hcl"))

	var err error
	e.backend, err = url.Parse(testtools.Postgres(t))
	e.must(err)
	e.Environ["PROD_PG_CONN_STR"] = e.backend.String()
	e.config = e.replaced(e.config, "/var/lib/plangate", e.DataDir(),
		"U01AAAAAAAA", stage.SlackID(mika), "U01BBBBBBBB", stage.SlackID(noor), "U01CCCCCCCC", stage.SlackID(sam))
	e.config += e.places.Replace(fmt.Sprintf(`
listen: 127.0.0.1:0
slack: {api_url: %q}
github: {api_url: %q, poll: 200ms}
defaults: {env: {TF_CLI_CONFIG_FILE: "$PROVIDERS"}}
`, e.Slack.APIURL(), e.GitHub.APIURL()))
	return e
}

// replaced takes pairs of old and new text, and expects each old one to be there.
func (e *workedExample) replaced(text string, pairs ...string) string {
	e.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		e.says(text, pairs[i])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (e *workedExample) edit(path string, pairs ...string) files {
	e.t.Helper()
	e.files[path] = e.replaced(e.files[path], pairs...)
	return files{path: e.files[path]}
}

func (e *workedExample) start() {
	e.must(os.WriteFile(e.ConfigFile(), []byte(e.config), 0o600))
	e.restart()
}

// outputs reads the state where the backend keeps it.
func (e *workedExample) outputs() (web map[string]struct{ Host string }, privateKey string) {
	e.t.Helper()
	db, err := sql.Open("pgx", e.backend.String())
	e.must(err)
	defer func() { e.must(db.Close()) }()
	var text []byte
	e.must(db.QueryRowContext(e.patient(), "SELECT data FROM prod.states WHERE name = 'default'").Scan(&text))
	var state struct {
		Outputs struct {
			Web struct {
				Value map[string]struct{ Host string }
			}
			Key struct{ Value string } `json:"ssh_private_key"`
		}
	}
	e.must(json.Unmarshal(text, &state))
	return state.Outputs.Web.Value, state.Outputs.Key.Value
}

func (e *workedExample) hasServers(names ...string) {
	e.t.Helper()
	web, _ := e.outputs()
	for _, name := range names {
		if len(web) != len(names) || web[name].Host != "127.0.0.1" {
			e.t.Fatalf("the state has %v, want %q", web, names)
		}
	}
}

func (e *workedExample) keepsItsSecrets() {
	e.t.Helper()
	_, key := e.outputs()
	password, _ := e.backend.User.Password()
	e.keepsSecret(password, strings.Split(key, "\n")[4]) // a line that holds the private half
}

func TestTheWorkedExample(t *testing.T) {
	testtools.Slow(t)
	e := setUpExample(t)
	e.merge(mika, "Add the shop", e.files)
	e.start()
	card := e.next("prod", policy.Waiting)
	e.says(card.Plain(), "+3 ~0 -0", "tls_private_key.deploy", "Not previewed: the whole playbook", "It runs in full afterwards.")
	e.omits(card.Plain(), "Held", "Waive", "lock")
	e.onHost("authorized_keys", "")
	e.threadReads(e.apply(noor, card), "Log of the apply", "Applied.")
	e.hasServers("web1")
	e.onHost("web1.conf", "release = 1\n")
	e.says(e.readIfThere(e.hostFile("sshd.log")), "Accepted publickey for "+e.login+" from 127.0.0.1")
	e.keepsItsSecrets()

	// With no plan in the run, the root is still initialised for the script. Now the preview needs the key too.
	e.merge(mika, "Ship release 2", e.edit("ansible/site.yml", "release: 1", "release: 2"))
	card = e.next("prod", policy.Waiting)
	e.says(card.Plain(), "Write the shop's settings (web1)")
	e.omits(card.Plain(), "Terraform")
	e.onHost("web1.conf", "release = 1\n")
	e.keepsItsSecrets()
	e.threadReads(e.apply(noor, card), "1 task as predicted")
	e.onHost("web1.conf", "release = 2\n")

	_, web1, _ := strings.Cut(e.files["terraform/terraform.tfvars"], "web1")
	web1, _, _ = strings.Cut(web1, "\n")
	e.merge(mika, "Add web2", e.edit("terraform/terraform.tfvars", "web1", "web2"+web1+"\n  web1"))
	card = e.next("prod", policy.Waiting)
	e.says(card.Plain(), "Ansible was previewed on the hosts as they are now")
	e.says(e.apply(noor, card).Plain(), "1 change not shown")
	e.hasServers("web1", "web2")
	e.onHost("web2.conf", "release = 2\n")

	// The page's last word: the same hosts are reached with no script.
	e.must(e.Stop())
	e.putOnHost("web2.conf", "release = 0\n")
	e.config = e.replaced(e.config, "inventory: inventory.py", "inventory_from_output: web")
	e.start()
	e.says(e.next("prod", policy.Waiting).Plain(), "Write the shop's settings (web2)")
	e.keepsItsSecrets()
}
