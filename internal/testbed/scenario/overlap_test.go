package scenario

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/policy"
)

const prodWithProviders = prodBoth + "    env: {TF_CLI_CONFIG_FILE: $PROVIDERS}\n"

// readsShell is a data source, so its command runs during the plan.
func readsShell(shell string) string {
	return fmt.Sprintf("data \"local_command\" \"ask\" {\n  command = \"sh\"\n  arguments = [\"-c\", %q]\n}\n", shell)
}

func TestTheCheckRunsBesideThePlanAndEndsWithItsFailure(t *testing.T) {
	// The plan cannot end before the check has begun, and the check would never end by itself.
	w := newWorld(t, sample.with(files{
		"terraform/ask.tf": readsShell("cat $HOST/barrier; echo out of quota >&2; exit 1"),
		"ansible/site.yml": play(`    - name: Linger
      ansible.builtin.raw: "{ sleep 1000 & } >/dev/null 2>&1; echo >$HOST/barrier; wait"
      check_mode: false
` + leavesFootprint),
	}))
	w.raiseBarrier()
	w.serve(prodWithProviders)
	card := w.next("prod", policy.Failed)
	w.says(card.Plain(), "Something broke (Terraform)", "The plan failed.", "out of quota", "changed by the preview", "Linger (web1)")
	w.onHost("footprints", "")
}

func TestTheCheckIsDoneAgainIfThePlanWroteAFileForIt(t *testing.T) {
	// The first check has found the file missing before the plan writes it.
	w := newWorld(t, sample.with(files{
		"terraform/ask.tf": readsShell("cat $HOST/barrier; rm $HOST/barrier; echo v1 > ../ansible/release.zip"),
		"ansible/site.yml": play(`    - name: Look for releases
      ansible.builtin.set_fact: {releases: "{{ query('fileglob', '*.zip') }}"}
    - {name: Let the plan go on, ansible.builtin.raw: "echo >$HOST/barrier", check_mode: false, changed_when: false}
    - name: Unpack the release
      ansible.builtin.debug: {msg: "{{ item }}"}
      loop: "{{ releases }}"
      changed_when: true
`),
	}))
	w.raiseBarrier()
	w.serve(prodWithProviders)
	w.says(w.next("prod", policy.Waiting).Plain(), "Unpack the release (web1)")
}

func TestThePlanNeverSeesAFileMadeFromAnOutput(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"terraform/main.tf": "output \"key\" {\n  value = \"private\"\n}\n",
		"ansible/site.yml":  play(leavesFootprint),
	}))
	w.terraformByHand("output \"key\" {\n  value = \"private\"\n}\n")
	w.merge(mika, "Pack the playbook", files{"terraform/ask.tf": readsShell("for look in $(seq 200); do ls ../ansible; done | sort -u > $HOST/packed")})
	w.serve(prodTerraform + `    ansible: {dir: ansible, inventory: hosts.ini, files_from_outputs: {id_ed25519: key}}
    env: {TF_CLI_CONFIG_FILE: $PROVIDERS}
`)
	w.next("prod", policy.Unneeded)
	w.onHost("packed", "hosts.ini\nsite.yml\n")
	w.onHost("footprints", ".")
}
