package scenario

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestWhatAPreviewNeverReachedOutlastsWaiveAndTheRestIsRechecked(t *testing.T) {
	testtools.Slow(t)
	const tasks = `    - {ansible.builtin.find: {paths: $HOST/old}, register: found}
    - name: Tidy up
      ansible.builtin.file: {path: "{{ item.path }}", state: absent}
      loop: "{{ found.files }}"
      loop_control: {label: "{{ item.path | basename }}"}
    - {name: Probe, ansible.builtin.command: "echo {{ release }}", register: probe, changed_when: false}
    - {name: Guard, ansible.builtin.assert: {that: probe.stdout != ""}}
`
	release := func(n int) files { return files{"ansible/group_vars/all.yml": fmt.Sprintf("release: %d\n", n)} }
	w := newWorld(t, sample.with(release(1)).with(files{"ansible/site.yml": play(tasks + writes("sudoers", "ann"))}))
	w.putOnHost("old/first", "")
	w.serve(prodPlaybook)
	told := []string{"Never reached: 1 task on 1 host", "stopped at Guard (web1)", "Write sudoers (web1) changes who may use sudo"}
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), append(told, "Held: Ansible's preview failed", "Tidy up (web1) removes something: first")...)
	w.click(noor, card, "Waive", "The guard needs the probe")
	card = w.reads(card, "waived")
	w.says(card.Plain(), told...)

	w.putOnHost("old/second", "new")
	w.click(noor, card, "Approve")
	stale := w.becomes(card, policy.Stale)
	w.says(stale.Plain(), `"Tidy up" would now change web1, for second.`)
	w.onHost("old/second", "new")

	card = w.rightAfter(stale)
	w.click(noor, card, "Waive", "As before")
	card = w.apply(noor, w.reads(card, "waived"))
	w.says(card.Plain(), "1 task as predicted, 1 task that could not be previewed, and nothing else")
	w.onHost("web1-sudoers", "ann")

	w.merge(mika, "Release 2", release(2))
	w.says(w.next("prod", policy.Waiting).Plain(), "NEW Probe (command, ansible/site.yml:9) uses a variable or file that changed")
}
