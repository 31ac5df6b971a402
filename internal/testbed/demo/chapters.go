package demo

import (
	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// chapters are told in order, and each starts where the last one left the servers.
var chapters = []struct {
	title string
	tell  func(*story)
}{
	{"The first deployment", firstDeployment},
	{"A merge needs a second person", secondPerson},
	{"A replacement is blocked until someone allows it", blockedReplacement},
	{"A risk leads the card", riskyChange},
	{"A cascade starts with its cause", cascade},
	{"stg goes first, then prod", promotion},
	{"stg is verified, and prod is approved for later", verifyThenPromote},
	{"Drift is reported and repaired", drift},
	{"A canary is tried, and rolled back", canaryAndRollback},
	{"A contributor with no account has to be identified", unknownContributor},
	{"A host that is down is left out, and caught up", hostDown},
	{"Code that acts in a preview waits for a second person", previewCode},
	{"A direct push is held", directPush},
	{"Replace, unlock and destroy go through the gate too", replaceAndDestroy},
	{"Many environments share one card", oneCardForRegions},
	{"The approvers are a team", approversByTeam},
	{"The history says who approved what", history},
}

func firstDeployment(s *story) {
	s.say("plangate sees acme/infra for the first time. stg needs nothing yet. In prod, Terraform is to create a network and two servers, and a playbook to configure them.")
	s.card("stg", policy.Unneeded)
	s.card("prod", policy.Waiting, "+6 ~0 -0", "stg is up to date")
	s.untouched()
	s.click(stage.Noor, "Approve")
	s.applied()
	s.changed(disks{"web1/shop.conf": "release = 1", "web2/shop.conf": "release = 1"})
}

func secondPerson(s *story) {
	s.happen(stage.Mika, (*demo).mergeRelease)
	s.card("prod", policy.Waiting, "Render shop.conf", "Migrate the database")
	s.refused(stage.Mika, "Approve", "second person")
	s.untouched()
	s.click(stage.Noor, "Approve")
	s.applied()
	s.changed(disks{"web1/shop.conf": "release = 2", "web2/shop.conf": "release = 2", "web1/schema-version": "2"})
}

func blockedReplacement(s *story) {
	s.happen(stage.Noor, (*demo).mergeImage)
	s.card("prod", policy.Waiting, "1 to destroy", `terraform_data.server["web2"]`, "It wipes web2", `rm -r "$DISK"`)
	s.refused(stage.Sam, "Approve", "Allow destroy")
	s.click(stage.Sam, "Allow destroy")
	s.fillIn(stage.Sam, "prod", "web1 carries the traffic meanwhile")
	s.edited("sam allowed the destroy")
	s.untouched()
	s.click(stage.Sam, "Approve")
	s.applied()
	s.say("Ansible was previewed against the old web2, as the card warned. The thread says what it then did to the new one.")
	s.changed(disks{"web2/os-release": "debian-13", "web2/shop.conf": "debian-13"})
}

func promotion(s *story) {
	s.happen(stage.Mika, (*demo).mergeQueue)
	s.say("It changes a module that both environments use, and prod comes after stg.")
	s.card("prod", policy.Waiting, "waiting its turn", "Waiting for stg")
	s.refused(stage.Sam, "Approve", "Waiting for stg")
	s.card("stg", policy.Waiting, "+1 ~0 -0")
	s.untouched()
	s.click(stage.Sam, "Approve")
	s.applied()
	s.changed(disks{"broker/stg-queue-1": "ready"})
	s.say("What stg did may have changed prod's inputs, so prod is planned again, on a new card.")
	s.card("prod", policy.Waiting, "an environment that it depends on has been applied", "waiting for approval", "stg is up to date", "+1 ~0 -0")
	s.untouched()
	s.click(stage.Sam, "Approve")
	s.applied()
	s.changed(disks{"broker/prod-queue-1": "ready"})
}

func drift(s *story) {
	s.happen(stage.Lee, (*demo).tamperAndCheck)
	s.changed(disks{"web2/shop.conf": "= off"})
	s.report(terminal.Red, "1 difference", "Render shop.conf (web2)")
	s.answered(stage.Mika, "Reconcile", terminal.Yellow, "card is on the way")
	s.card("prod", policy.Waiting, "repairs drift", "Render shop.conf (web2)")
	s.refused(stage.Mika, "Approve", "second person")
	s.untouched()
	s.click(stage.Noor, "Approve")
	s.applied()
	s.changed(disks{"web2/shop.conf": "= on"})
	s.report(terminal.Green, "drift cleared")
}

func unknownContributor(s *story) {
	s.happen(stage.Lee, (*demo).flipCable)
	s.changed(disks{"web2/unplugged": "yes"})
	s.happen(stage.Mika, (*demo).mergeFromLaptop)
	s.card("prod", policy.Waiting, "No account is known", "changes who may use sudo: admin1", "hidden by changed_when")
	s.click(stage.Mika, "Identify")
	s.fillIn(stage.Mika, stage.Noor)
	s.edited("mika says that")
	s.refused(stage.Noor, "Approve", "second person")
}

func previewCode(s *story) {
	s.happen(stage.Mika, (*demo).mergeWarmUp)
	s.card("prod", policy.Held, "New code would run during the preview", "check_mode: false")
	s.refused(stage.Mika, "Accept", "second person")
	s.untouched()
	s.click(stage.Noor, "Accept")
	s.fillIn(stage.Noor, "It only warms a cache")
	s.edited("waiting for approval")
	s.edited("Already changed by the preview")
	s.say("The preview has now written to a server. The card says so, whatever becomes of the run.")
	s.changed(disks{"web1/cache": "warm 1"})
	s.click(stage.Noor, "Discard")
	s.edited("discarded it")
}

func directPush(s *story) {
	s.happen(stage.Sam, (*demo).pushHotfix)
	s.card("prod", policy.Held, "Not from a merged pull request", "Accept")
	s.refused(stage.Sam, "Accept", "second person")
	s.untouched()
}

func history(s *story) {
	s.hears(stage.Lee, terminal.Yellow, "approved by sam, rolls forward, without 1 host", func() { s.types(stage.Lee, "history prod") })
}
