package demo

import (
	"github.com/plangate/plangate/internal/stage"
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
	{"A direct push is held", directPush},
}

func firstDeployment(s *story) {
	s.say("plangate sees acme/infra for the first time. Terraform is to create two servers, and a playbook to configure them.")
	s.card(policy.Waiting, "+2 ~0 -0")
	s.untouched()
	s.click(stage.Noor, "Approve")
	s.applied()
	s.changed(disks{"web1/shop.conf": "release = 1", "web2/shop.conf": "release = 1"})
}

func secondPerson(s *story) {
	s.happen(stage.Mika, (*demo).mergeRelease)
	s.card(policy.Waiting, "Render shop.conf", "Migrate the database", "Read the OS release")
	s.refused(stage.Mika, "Approve", "second person")
	s.untouched()
	s.click(stage.Noor, "Approve")
	s.applied()
	s.changed(disks{"web1/shop.conf": "release = 2", "web2/shop.conf": "release = 2", "web1/schema-version": "2"})
}

func blockedReplacement(s *story) {
	s.happen(stage.Noor, (*demo).mergeImage)
	s.card(policy.Waiting, "1 to destroy", `terraform_data.server["web2"]`)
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

func directPush(s *story) {
	s.happen(stage.Sam, (*demo).pushHotfix)
	s.say("Its new task has check_mode: false, so even a preview would run it on the servers.")
	s.card(policy.Held, "Accept")
	s.refused(stage.Sam, "Accept", "second person")
	s.untouched()
}
