package scenario

import (
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// flakyHosts are this machine, except while $HOST/NAME.down exists: then their connection goes to a closed port.
func flakyHosts(names ...string) string {
	const flaky = `ansible_host=127.0.0.1 ansible_port=1 ansible_connection="{{ 'ssh' if ('$HOST/' ~ inventory_hostname ~ '.down') is file else 'local' }}"`
	return strings.ReplaceAll(localHosts(names...), "ansible_connection=local", flaky)
}

func (w *world) takeDown(host string) { w.putOnHost(host+".down", "") }

func (w *world) bringUp(host string) { w.must(os.Remove(w.hostFile(host + ".down"))) }

func TestAFleetGoesOnWithoutHostsThatAreDownAndCatchesThemUp(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample.with(files{"ansible/hosts.ini": flakyHosts("web1", "web2", "web3", "web4")}))
	w.takeDown("web2")
	w.serve(prodPlaybook + driftRules(""))
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Unreachable, so not previewed: web2")
	w.refused(noor, card, "Approve", "web2")
	w.click(noor, card, "Waive", "its disk is being replaced")
	card = w.reads(card, "noor waived the hold")

	// One comes back unseen, and two drop out while the card waits.
	w.bringUp("web2")
	w.takeDown("web3")
	w.takeDown("web4")
	applied := w.apply(noor, card)
	w.says(applied.Plain(), "Applied without 3 hosts: web2, web3, web4")
	w.onHost("web1-motd", "hello")
	w.onHost("web2-motd", "")
	w.says(w.slash(sam, "status"), "Behind: web2, web3 and web4")

	w.checkFinds(policy.Clean, func() { w.slash(sam, "drift prod") })
	w.putOnHost("web1-motd", "edited by hand")
	w.checkFinds(policy.Drifted, func() { w.slash(sam, "drift prod") })
	w.reported(1, policy.Drifted, "Write motd (web1)", "Behind: web2, web3, web4")

	// What is merged and not applied stays out of the catch-up.
	w.merge(mika, "Shout", files{"ansible/site.yml": play(writes("motd", "HELLO"))})
	unapplied := w.next("prod", policy.Waiting)
	w.says(unapplied.Plain(), "left out of this run too: web3 and web4")
	w.click(noor, unapplied, "Discard")
	w.becomes(unapplied, policy.Discarded)

	w.bringUp("web3")
	w.click(sam, applied, "Catch up")
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Catch-up of web2, web3, web4", "Write motd (web2, web3)")
	w.refused(sam, card, "Approve", "second person")
	card = w.apply(noor, card)
	w.says(card.Plain(), "Behind: web4.")
	w.onHost("web1-motd", "edited by hand")
	w.onHost("web2-motd", "hello")
	w.onHost("web3-motd", "hello")

	w.slash(sam, "catch-up prod")
	w.says(w.next("prod", policy.Failed).Plain(), "None of the hosts that are behind can be reached yet")

	w.merge(mika, "Retire web4", files{"ansible/hosts.ini": flakyHosts("web1", "web2", "web3")})
	w.apply(noor, w.next("prod", policy.Waiting))
	w.omits(w.slash(sam, "status"), "Behind")
}
