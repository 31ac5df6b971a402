package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func TestWhatACheckReallyChangedIsNeverHidden(t *testing.T) {
	w := newWorld(t, sample.with(files{"ansible/site.yml": play(`    - name: Pin the release
      ansible.builtin.lineinfile: {path: "$HOST/pin", regexp: ".", line: v1, create: true}
      check_mode: false
      changed_when: false
    - name: Wait for the lock
      ansible.builtin.raw: "[ ! -p $HOST/barrier ] || cat $HOST/barrier"
      register: lock
      check_mode: false
      changed_when: "'taken' in lock.stdout"
    - {name: Migrate, ansible.builtin.raw: "true"}
`)}))
	barrier := w.raiseBarrier()
	w.serve(prodPlaybook + driftRules("reconcile: auto"))
	barrier.reached()
	card := w.reads(stage.Card{Run: 1}, "Already changed by the preview", "Pin the release (web1)")
	w.onHost("pin", "v1\n")

	// What became of the second task is known only after the run has ended.
	w.click(noor, card, "Cancel")
	card = w.reads(w.next("prod", policy.Discarded), "discarded · preview made 1 change", "Pin the release (web1)", "Wait for the lock (web1) broke off")
	w.omits(card.Plain(), "Nothing was applied")
	barrier.deserted()

	w.slash(mika, "plan prod")
	card = w.next("prod", policy.Waiting)
	w.omits(card.Plain(), "Pin the release", "Wait for the lock")
	w.editByHand("pin", "edited before the apply\n")
	w.says(w.apply(noor, card).Plain(), "Already changed by the recheck", "Pin the release (web1)")

	w.editByHand("pin", "edited after the apply\n")
	w.nextHourFinds(policy.Drifted)
	w.omits(w.reported(1, policy.Drifted, "Already changed by the check itself", "Pin the release (web1)").Plain(), "A repair has started")
	w.onHost("pin", "v1\n")
	w.nextHourFinds(policy.Clean)
	w.reported(2, policy.Clean, "an earlier check overwrote it", "Pin the release (web1)")

	const pinned = `, "Pin the release" really changed web1.`
	w.says(w.prints("audit"), "In the preview"+pinned, "In the recheck"+pinned, "In a drift check"+pinned, `"Wait for the lock" broke off`)
	w.says(w.prints("audit", "verify"), "audit: whole")
	if acted := w.prodAsStored().Playbook.Acted; len(acted) == 0 || acted[0].Name != "Pin the release" {
		t.Errorf("the environment remembers %+v", acted)
	}
}

func TestAPullRequestsCommentKeepsWhatAnEarlierPreviewChanged(t *testing.T) {
	const mark = `    - name: Leave a mark
      ansible.builtin.lineinfile: {path: "$HOST/mark", line: here, create: true}
      check_mode: false
`
	w := newWorld(t, sample.with(files{"ansible/site.yml": play(mark)}))
	w.serve(prodPlaybook + "    pull_requests: {enabled: true}\n")
	w.says(w.next("prod", policy.Unneeded).Plain(), "nothing to apply · preview made 1 change", "Leave a mark (web1)")

	const marked = "ALREADY CHANGED by previewing this pull request: 1\n  Leave a mark (web1)"
	w.editByHand("mark", "")
	pull := w.openPull(mika, "Explain", files{"ansible/site.yml": play(mark) + "# Why\n"})
	w.commentReads(pull, marked)
	_, err := pull.Push(mika, w.change("Explain better", files{"ansible/site.yml": play(mark) + "# Why not\n"}))
	w.must(err)
	w.commentReads(pull, "`prod` at "+policy.Short(pull.Head()), marked, "reported no change")
	w.says(w.prints("audit"), `In the preview of pull request #1, "Leave a mark" really changed web1`)
}
