package scenario

import (
	"os"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// healthCheck says what it was given, and passes unless the version is "bad" or the host is down.
const healthCheck = `echo "checked $PLANGATE_OUTPUT_version as $ROLE"
cat "$PLANGATE_OUTPUTS"; echo
if [ "$PLANGATE_OUTPUT_version" = bad ] || [ -e $HOST/down ]; then echo "the shop answers 503"; exit 1; fi
`

func verifiedRoot(version string) string {
	return backend("dev") + resource("app", version) + `
output "version" { value = terraform_data.app.output }
output "key" {
  value     = "k3y-of-the-shop-91"
  sensitive = true
}
`
}

func TestAFailedVerificationKeepsAllLaterEnvironmentsWaiting(t *testing.T) {
	w := newWorld(t, files{
		"dev/main.tf": verifiedRoot("v1"), "checks/health.sh": healthCheck,
		"stg/main.tf": backend("stg"), "prod/main.tf": backend("prod"),
	})
	w.must(os.WriteFile(w.hostFile("down"), nil, 0o600))
	w.serve(`
  dev:
    approvers: [mika, noor, sam]
    terraform: {dir: dev}
    env: {ROLE: reader}
    apply: {env: {ROLE: writer}}
    verify: [{name: health, run: [sh, checks/health.sh], tries: 2, interval: 1ms}]
    soak: 2h
    drift: {after_apply: 0}
  stg: {approvers: [noor], terraform: {dir: stg}, after: [dev]}
  prod: {approvers: [noor], terraform: {dir: prod}, after: [stg]}
`)
	w.next("prod", policy.Unneeded)
	dev := w.apply(noor, w.next("dev", policy.Waiting))
	dev = w.reads(dev, "applied, verification failed", "the shop answers 503", "[ Verify again ]")
	thread := w.threadReads(dev, "try 2 of 2", "checked v1 as reader", "For @noor")
	w.omits(thread+dev.Plain(), "k3y-of-the-shop-91")

	w.merge(mika, "Open the shop", files{"prod/main.tf": backend("prod") + resource("app", "v1")})
	prod := w.reads(w.next("prod", policy.Waiting), "Waiting for dev, whose verification failed")
	w.refused(noor, prod, "Approve", "whose verification failed")
	w.says(w.slash(mika, "history dev"), "verification failed")

	w.must(os.Remove(w.hostFile("down")))
	w.click(mika, dev, "Verify again")
	w.reads(dev, "applied, verified, soaking", "Verified by health")
	w.refused(noor, w.reads(prod, "which soaks until"), "Approve", "soaks")
	w.inState("prod", "app", "")

	w.pass(2 * time.Hour)
	w.threadReads(prod, "Needs 1 approval: @noor")
	w.apply(noor, w.reads(prod, "waiting for approval"))
	w.inState("prod", "app", "v1")
}

func TestOnlyAnApprovedScriptVerifiesAndAFailureCanBeRolledBack(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, files{"dev/main.tf": verifiedRoot("v1"), "checks/health.sh": healthCheck})
	w.serve(`
  dev:
    approvers: [mika, noor, sam]
    terraform: {dir: dev}
    verify: [{name: health, run: [sh, checks/health.sh], tries: 1}]
`)
	w.reads(w.apply(noor, w.next("dev", policy.Waiting)), "applied, verified")
	w.merge(mika, "Break it", files{"dev/main.tf": verifiedRoot("bad")})
	failed := w.reads(w.apply(noor, w.next("dev", policy.Waiting)), "verification failed", "[ Roll back ]")

	w.merge(mika, "Silence the check", files{"checks/health.sh": "echo silenced\n"})
	w.says(w.next("dev", policy.Waiting).Plain(), "even if it changes nothing")
	w.click(mika, failed, "Verify again")
	w.omits(w.threadReads(failed, "asked to verify it again"), "silenced")
	w.must(w.Slack.Wait(w.patient(), func() bool { return w.timesInThread(failed, "The verification failed") == 2 }))

	w.click(mika, failed, "Roll back")
	w.reads(w.apply(noor, w.next("dev", policy.Waiting)), "applied, verified")
	w.inState("dev", "app", "v1")
	w.says(w.slash(mika, "status dev"), "Rolled back")
}

func TestKilledWhileVerifying(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample.with(files{"terraform/count.tf": runsShell("count", "echo $PPID >> $HOST/applies")}))
	w.configure(stage.Settings{Environments: prodTerraform + `    verify: [{name: slow, run: [sh, -c, "` + waitAtTheBarrier + `"]}]` + "\n"})
	barrier := w.raiseBarrier()
	bot := w.boot()
	card := w.apply(noor, w.next("prod", policy.Waiting))
	barrier.reached()
	w.reads(card, "applied, verifying")
	w.crash(bot)
	w.must(os.Remove(w.hostFile("barrier")))
	w.must(barrier.pipe.Close())

	w.boot()
	w.reads(card, "applied, verified")
	w.appliedOnce()
	w.hasCards(1)
}
