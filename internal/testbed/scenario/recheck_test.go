package scenario

import (
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

// motdIsInPlace leaves the task that writes it nothing to do.
func (w *world) motdIsInPlace() {
	w.t.Helper()
	w.editByHand("web1-motd", "hello")
	w.must(os.Chmod(w.hostFile("web1-motd"), 0o644)) //nolint:gosec // the mode that the playbook wants
}

func TestAHostThatChangesAfterTheCardMakesTheRunStaleAndATimestampDoesNot(t *testing.T) {
	w := newWorld(t, sample.with(files{"ansible/site.yml": play(writes("motd", "hello") + writes("stamp", "{{ now().isoformat() }}"))}))
	w.motdIsInPlace()
	w.serve(prodBoth)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "1 task changes 1 host", "Write stamp (web1)")

	w.editByHand("web1-motd", "a fix made by hand")
	w.click(noor, card, "Approve")
	stale := w.becomes(card, policy.Stale)
	w.says(stale.Plain(), "Stopped by design", "The playbook would now do more than was approved.", `"Write motd" would now change web1.`, "Nothing was applied.")
	w.inState("prod", "app", "")
	w.onHost("web1-motd", "a fix made by hand")
	w.onHost("web1-stamp", "")

	card = w.rightAfter(stale)
	w.says(card.Plain(), "Write motd (web1)", "Write stamp (web1)", "Needs 1 approval")
	w.omits(w.threadReads(card, "The preview in full"), "a fix made by hand") // no diff without show_diffs
	w.says(w.apply(noor, card).Plain(), "2 tasks as predicted")
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "hello")
}

func TestWithoutTheRecheckAChangeByHandIsOverwrittenAndOwnedUpTo(t *testing.T) {
	const password = "canary-diff-41f7"
	w := newWorld(t, sample.with(files{
		"ansible/site.yml": play(writes("motd", "hello") + writes("conf", "port=5432 password={{ lookup('env', 'DB_PASSWORD') }}")),
	}))
	w.Environ["PROD_DB_PASSWORD"] = password
	w.motdIsInPlace()
	w.serve(strings.Replace(prodPlaybook, "hosts.ini", "hosts.ini, recheck: false, show_diffs: true", 1) + `    secrets: {DB_PASSWORD: "${PROD_DB_PASSWORD}"}`)
	card := w.next("prod", policy.Waiting)
	w.omits(card.Plain(), "Write motd", "port=5432")
	w.threadReads(card, "+port=5432 password=***")

	w.editByHand("web1-motd", "a fix made by hand")
	card = w.apply(noor, card)
	w.says(card.Plain(), "prod · applied · 1 change not shown", "not shown Write motd (web1)")
	w.onHost("web1-motd", "hello")
	w.onHost("web1-conf", "port=5432 password="+password)
	w.threadReads(card, "Applied.")
	w.keepsSecret(password)
}
