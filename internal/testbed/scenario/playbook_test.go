package scenario

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// putOnHost writes a file in $HOST, as someone outside the gate would.
func (w *world) putOnHost(name, content string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.hostFile(name)), 0o700))
	w.must(os.WriteFile(w.hostFile(name), []byte(w.places.Replace(content)), 0o600))
}

// runOnHost runs a program in $HOST.
func (w *world) runOnHost(program string, args ...string) {
	w.t.Helper()
	cmd := exec.CommandContext(w.patient(), testtools.Program(w.t, program), args...)
	cmd.Dir = w.hostFile("")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.t.TempDir(), "LC_ALL=C.UTF-8"}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

func TestAPlaybookThatCannotLoadIsAStop(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample.with(files{"ansible/site.yml": play("    - {name: Misspelt, ansible.builtin.cpoy: {dest: x}}\n")}))
	w.serve(prodBoth)
	card := w.next("prod", policy.Failed)
	w.says(card.Plain(), "(Ansible)", "The playbook cannot be loaded.", "ansible.builtin.cpoy", "Nothing was applied.", "Merge a fix")
	if want := []string{"Plan again"}; !slices.Equal(card.Buttons(), want) {
		t.Errorf("the card has %v, want %v", card.Buttons(), want)
	}
	w.inState("prod", "app", "")

	// Only Ansible's paths change, but the plan that was never applied comes along.
	w.merge(mika, "Mend the playbook", files{"ansible/site.yml": play(writes("motd", "hello"))})
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "hello")
}

func TestTheApplyUsesTheGalaxyRoleThatWasPreviewed(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"ansible/requirements.yml": "roles:\n  - {name: greeter, scm: git, src: \"file://$HOST/greeter\", version: main}\n",
		"ansible/site.yml":         "- {hosts: web, gather_facts: false, roles: [greeter]}\n",
	}))
	publish := func(greeting string) {
		w.putOnHost("greeter/meta/main.yml", "dependencies: []\n")
		w.putOnHost("greeter/tasks/main.yml", writes("motd", greeting))
		w.runOnHost("git", "-C", "greeter", "add", ".")
		w.runOnHost("git", "-C", "greeter", "-c", "user.name=Upstream", "-c", "user.email=upstream@example.com", "commit", "-m", greeting)
	}
	w.runOnHost("git", "init", "--initial-branch=main", "greeter")
	publish("previewed")
	w.serve(prodPlaybook)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Write motd (web1)")

	publish("published after the card")
	w.restart()
	w.apply(noor, card)
	w.onHost("web1-motd", "previewed")
}

func TestAVaultPasswordOpensTheVaultAndIsNeverShown(t *testing.T) {
	testtools.Slow(t)
	const password, content = "canary-vault-5d1c", "canary-vaulted-90be"
	w := newWorld(t, sample)
	w.putOnHost("vault-password", password+"\n")
	w.putOnHost("vault.yml", "api_key: "+content+"\n")
	w.runOnHost("ansible-vault", "encrypt", "--vault-password-file=vault-password", "vault.yml")
	w.merge(mika, "Add the API key", files{
		"ansible/group_vars/web.yml": w.readIfThere(w.hostFile("vault.yml")),
		"ansible/site.yml":           play(writes("key", "{{ api_key }}")),
	})

	w.serve(strings.Replace(prodPlaybook, "hosts.ini", `hosts.ini, vault_password_file: "$HOST/vault-password"`, 1))
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Write key (web1)")
	w.threadReads(w.apply(noor, card), "Log of the apply", "Applied.")
	w.onHost("web1-key", content)
	w.keepsSecret(password, content)
}

func TestNewBlindSpotsComeFirstAndWhatRanForRealIsShown(t *testing.T) {
	testtools.Slow(t)
	const (
		standing = "    - {name: Rotate logs, ansible.builtin.shell: echo rotated >> $HOST/journal}\n"
		added    = "    - {name: Run migrations, ansible.builtin.shell: echo migrated >> $HOST/journal}\n"
		forced   = "    - {name: Refresh the cache, ansible.builtin.shell: echo refreshed > $HOST/cache, check_mode: false}\n"
	)
	w := newWorld(t, sample.with(files{"ansible/site.yml": play(standing)}))
	w.deploy(prodPlaybook)

	w.merge(mika, "Migrate", files{"ansible/site.yml": play(forced + standing + added)})
	card := w.next("prod", policy.Held)
	w.click(noor, card, "Accept", "It only refreshes a cache")
	card = w.becomes(card, policy.Waiting)
	top, blind, _ := strings.Cut(card.Plain(), "Not previewed: 2 tasks, 1 new")
	w.says(top, "Already changed by the preview", "Refresh the cache (web1)")
	_, afterTheNewOne, _ := strings.Cut(blind, "NEW Run migrations (shell, ansible/site.yml:6)")
	w.says(afterTheNewOne, "Rotate logs")
	w.omits(blind, "NEW Rotate logs")
	w.onHost("cache", "refreshed\n")
	w.onHost("journal", "rotated\n")

	w.says(w.threadReads(w.apply(noor, card), "Applied."), "really changed: 3 tasks that could not be previewed, and nothing else")
	w.onHost("journal", "rotated\nrotated\nmigrated\n")
}
