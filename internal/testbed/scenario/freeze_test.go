package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

func TestAFreezeBeginsBetweenTheApprovalAndTheApply(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"other/main.tf": backend("other") + runsShell("slow", waitAtTheBarrier),
	}))
	w.spyOn("terraform")
	w.serveWith(stage.Settings{
		Environments: strings.Replace(prodTerraform, "{", "{binary: $BIN/terraform, ", 1) + "  other: {approvers: [noor], terraform: {dir: other}}\n",
		More:         "admins: [sam]\nworkers: 1",
	})
	card, other := w.next("prod", policy.Waiting), w.next("other", policy.Waiting)

	// Another environment keeps the only worker, so the approved run has to wait for it.
	barrier := w.raiseBarrier()
	w.putOnHost("arguments", "")
	w.click(noor, other, "Approve")
	barrier.reached()
	w.click(noor, card, "Approve")
	w.becomes(card, policy.Approved)
	w.says(w.slash(mika, "freeze prod incident 42"), "prod is frozen")
	w.posted(stage.Channel, "Frozen by mika", "incident 42", "Nothing more is applied")
	w.must(barrier.pipe.Close())

	card = w.reads(card, "prod · frozen", "needs approving again")
	w.onHost("arguments", "") // not even the recheck, which may write to hosts
	w.refused(noor, card, "Approve", "incident 42")

	w.says(w.slash(sam, "unfreeze prod"), "prod is unfrozen")
	w.posted(stage.Channel, "sam ended the freeze")
	card = w.reads(card, "waiting for approval", "Needs 1 approval")
	w.inState("prod", "app", "")
	w.apply(noor, card)
	w.inState("prod", "app", "v1")
}

func TestAWindowSpansAChangeOfTheClocksAndItsExpiredRunIsPlannedAgain(t *testing.T) {
	w := newWorld(t, sample)
	// New York's clocks go forward on Sunday 9 March 2098, so 64 hours from Friday 16:00 end on Monday at 09:00.
	begins := time.Date(2098, 3, 7, 21, 0, 0, 0, time.UTC)
	at := func(d time.Duration) { w.pass(begins.Add(d).Sub(w.Now())) }
	w.Advance(begins.Add(-time.Hour).Sub(w.Now()))
	w.serve(prodTerraform + `    freeze: [{schedule: "CRON_TZ=America/New_York 0 16 * * FRI", for: 64h, reason: weekend}]` + "\n")
	card := w.next("prod", policy.Waiting)
	w.omits(card.Plain(), "Frozen")

	at(0)
	card = w.reads(card, "prod · frozen", "Frozen until Mon 10 Mar 13:00 UTC: weekend")
	w.refused(noor, card, "Approve", "weekend")
	w.says(w.slash(sam, "unfreeze prod"), "ends by itself")

	at(63*time.Hour + 30*time.Minute)
	w.becomes(card, policy.Expired)
	if last := w.prodAsStored().LastRun; last != card.Run {
		t.Fatalf("run %d was made during the freeze", last)
	}
	w.inState("prod", "app", "")

	at(64 * time.Hour)
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "the freeze ended")
	w.apply(noor, card)
	w.inState("prod", "app", "v1")
}
