package scenario

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestDriftInBothToolsIsReportedRepairedAndCleared(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample.with(files{
		"terraform/file.tf": "resource \"local_file\" \"licence\" {\n  filename = \"$HOST/licence\"\n  content = \"paid\"\n}\n",
		"ansible/hosts.ini": localHosts("web1", "web2", "web3"),
		"ansible/site.yml": play(`    - name: Write motd
      ansible.builtin.lineinfile: {path: "$HOST/{{ inventory_hostname }}-motd", regexp: ".", line: hello, create: true}
    - {name: Warm the cache, ansible.builtin.raw: "true"}
`),
	}))
	w.deploy(prodBoth + "    env: {TF_CLI_CONFIG_FILE: $PROVIDERS}\n" + driftRules(""))

	w.editByHand("web2-motd", "tampered")
	w.must(os.Remove(w.hostFile("licence")))
	w.nextHourFinds(policy.Drifted)
	report := w.reported(1, policy.Drifted, "prod · drift · 2 differences",
		"local_file.licence is missing, since", "Write motd (web2), since", "Not checked: 1 task")
	w.omits(report.Plain(), "web1", "web3", "tampered", "terraform_data.app")
	w.onHost("web2-motd", "tampered")

	w.says(w.reconcile(mika, report), "Its card is on the way")
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "repairs drift, asked for by mika")
	w.says(w.reconcile(sam, report), "Run 2 of prod is still open")
	w.refused(mika, card, "Approve", "You asked for this run, so it needs a second person")
	w.onHost("licence", "")

	w.apply(noor, card)
	w.onHost("licence", "paid")
	w.onHost("web2-motd", "hello\n")
	w.reported(2, policy.Clean, "prod · drift cleared", "Not checked: 1 task")
	if old := w.posted(stage.DriftChannel, "2 differences", "Out of date"); len(old.Buttons()) > 0 {
		t.Errorf("the old report still offers %q", old.Buttons())
	}
	w.says(w.slash(lee, "status prod"), "no drift found", "1 task not checked")
}

func TestARepairLeavesOutADiscardedChange(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform + driftRules(""))
	queue := w.merge(mika, "Add a queue", files{"terraform/queue.tf": resource("queue", "q1")})
	card := w.next("prod", policy.Waiting)
	w.click(mika, card, "Discard")
	w.becomes(card, policy.Discarded)
	w.nextHourFinds(policy.Clean)

	w.terraformByHand(resource("app", "tampered"))
	w.nextHourFinds(policy.Drifted)
	report := w.reported(1, policy.Drifted, "1 difference", "terraform_data.app differs", "input: tampered → v1", "Unapplied: 1 commit", policy.Short(queue))
	w.omits(report.Plain(), "terraform_data.queue")
	w.says(w.reconcile(lee, report), "Ask mika, noor or sam")

	// Neither the commit that was there before it nor one elsewhere supersedes the repair.
	w.reconcile(mika, report)
	card = w.next("prod", policy.Waiting)
	w.omits(card.Plain(), "queue")
	w.noticed(w.merge(lee, "Reword", files{"README.md": "Ours\n"}))
	card = w.apply(noor, card)
	w.inState("prod", "app", "v1")
	w.inState("prod", "queue", "")
	w.reported(2, policy.Clean, "drift cleared", "Unapplied: 1 commit")

	w.click(mika, w.reads(card, "The branch is ahead of what is applied"), "Plan the branch")
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "queue", "q1")
}

func TestAFixByHandThatIsThenMergedCannotBeUndone(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform + driftRules(""))
	w.terraformByHand(resource("app", "hotfix"))
	w.nextHourFinds(policy.Drifted)
	report := w.reported(1, policy.Drifted)
	w.reconcile(sam, report)
	repair := w.next("prod", policy.Waiting)

	w.merge(mika, "Keep the hotfix", files{"terraform/main.tf": resource("app", "hotfix")})
	w.becomes(repair, policy.Superseded)
	w.next("prod", policy.Unneeded)
	w.reported(2, policy.Clean, "drift cleared")

	w.refused(noor, repair, "Approve", "no longer live")
	w.says(w.reconcile(noor, report), "prod has moved on")
	w.inState("prod", "app", "hotfix")
}

func TestAutoRepairsDriftButDoesNotLoopOnATimestamp(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform + driftRules("reconcile: auto"))
	w.terraformByHand(resource("app", "tampered"))
	w.nextHourFinds(policy.Drifted)
	repaired := func(run int64) stage.Card {
		card := w.becomes(stage.Card{Run: run}, policy.Applied)
		w.lastRun["prod"] = run
		return card
	}
	w.says(repaired(2).Plain(), "repairs drift", "drift.reconcile is auto")
	w.inState("prod", "app", "v1")
	w.reported(2, policy.Clean, "drift cleared")

	w.merge(mika, "Stamp it", files{"terraform/stamp.tf": "resource \"terraform_data\" \"stamp\" {\n  input = timestamp()\n}\n"})
	w.apply(noor, w.next("prod", policy.Waiting))
	w.nextHourFinds(policy.Drifted)
	repaired(4)
	w.reported(3, policy.Drifted, "terraform_data.stamp", "Not repaired by itself, because a repair has been tried")
	serial := w.state("prod").Serial
	w.nextHourFinds(policy.Drifted)
	w.nextHourFinds(policy.Drifted)
	report := w.reported(3, policy.Drifted, "the same in 4 checks")
	if last := w.prodAsStored().LastRun; last != 4 || w.state("prod").Serial != serial || !slices.Contains(report.Buttons(), "Reconcile") {
		t.Errorf("the newest run is %d and the report offers %q; want no second repair, and the button", last, report.Buttons())
	}
}

func TestAnUnreachableHostFailsTheCheck(t *testing.T) {
	// Each host is reached as its link file says, and ssh gets nowhere.
	w := newWorld(t, sample.with(files{"ansible/site.yml": play("    - ansible.builtin.ping:\n"), "ansible/hosts.ini": `[web]
web1
web2
[web:vars]
ansible_connection={{ lookup('file', '$HOST/' + inventory_hostname + '-link') }}
ansible_ssh_common_args=-o ProxyCommand=false
ansible_pipelining=true
ansible_python_interpreter={{ ansible_playbook_python }}
`}))
	link := func(web1, web2 string) {
		w.editByHand("web1-link", web1)
		w.editByHand("web2-link", web2)
	}
	link("local", "local")
	w.serve("  prod:\n    approvers: [noor]\n    ansible: {dir: ansible, inventory: hosts.ini}\n" + driftRules(""))
	w.next("prod", policy.Unneeded)

	link("local", "ssh")
	w.nextHourFinds(policy.CheckFailed)
	report := w.reported(1, policy.CheckFailed, "prod · drift check failed", "did not finish on every host", "web2")
	if len(report.Buttons()) > 0 {
		t.Errorf("with nothing to repair, the report offers %q", report.Buttons())
	}
	link("ssh", "ssh")
	w.nextHourFinds(policy.CheckFailed)
	w.reported(2, policy.CheckFailed, "Ansible reached no host")
	w.says(w.slash(noor, "status"), "Its drift check failed")

	link("local", "local")
	w.nextHourFinds(policy.Clean)
	w.reported(3, policy.Clean, "drift check works again")
}

func TestTheSameDriftMakesOneReportAndAReminder(t *testing.T) {
	both := func(app, db string) string { return resource("app", app) + resource("db", db) }
	w := newWorld(t, sample.with(files{"terraform/main.tf": both("v1", "v1")}))
	w.deploy(prodTerraform + "    expires: 168h\n" + driftRules(""))
	queue := w.merge(mika, "Add a queue", files{"terraform/queue.tf": resource("queue", "q1")})
	card := w.next("prod", policy.Waiting)
	w.terraformByHand(both("tampered", "v1"))
	w.nextHourFinds(policy.Drifted)
	w.nextHourFinds(policy.Drifted)
	report := w.reported(1, policy.Drifted, "the same in 2 checks")

	// The bot is down for a day of checks, and one makes up for them.
	w.must(w.Stop())
	w.Advance(25 * time.Hour)
	w.checkFinds(policy.Drifted, w.restart)
	reminder := w.posted(stage.DriftChannel, "prod · reminder", "still 1 difference, the oldest for 1 day", policy.Short(queue), "Unapplied: 1 commit")
	if !pointsAt(reminder, report.Message) {
		t.Errorf("the reminder links to %q, want the report", reminder.Links())
	}
	w.pass(30 * time.Minute)
	if w.prodAsStored().Drift.Pending || w.driftChecks() != 3 {
		t.Errorf("%d checks have run, want 3 and none pending", w.driftChecks())
	}
	w.reported(1, policy.Drifted, "the same in 3 checks")

	w.terraformByHand(both("tampered", "tampered"))
	w.nextHourFinds(policy.Drifted)
	w.reported(2, policy.Drifted, "drift changed · 2 differences", "terraform_data.db")
	if n := len(w.Slack.Messages(stage.DriftChannel)); n != 3 {
		t.Errorf("#drift has %d messages, want two reports and a reminder", n)
	}
	if cards := w.Cards(); len(cards) != 2 || cards[1].Plain() != card.Plain() {
		t.Errorf("the checks disturbed the waiting card:\n%s", cards[len(cards)-1].Plain())
	}
}

func TestAfterApplyChecksOnceAndReadsAndIgnoredAddressesAreNotDrift(t *testing.T) {
	const output = "output \"unchanged\" { value = \"same\" }\n"
	// The data source depends on a resource that always changes, so each plan has a read of it.
	w := newWorld(t, sample.with(files{"terraform/noise.tf": `resource "terraform_data" "stamp" {
  input = timestamp()
}
data "terraform_remote_state" "own" {
  backend    = "local"
  config     = { path = "$STATE/prod.tfstate" }
  depends_on = [terraform_data.stamp]
}
` + output}))
	w.terraformByHand(resource("app", "v1"))
	w.deploy(prodTerraform + "    drift: {after_apply: 30m, ignore: [terraform_data.st*], channel: " + stage.DriftChannel + "}\n")
	if w.pass(20 * time.Minute); w.prodAsStored().Drift.Pending || w.driftChecks() > 0 {
		t.Fatal("a check came before after_apply had passed")
	}
	w.checkFinds(policy.Clean, func() { w.pass(10 * time.Minute) })
	if w.pass(48 * time.Hour); w.prodAsStored().Drift.Pending || w.driftChecks() > 1 {
		t.Fatal("with no schedule, a second check came")
	}

	w.terraformByHand(resource("app", "tampered") + output)
	w.slash(noor, "drift prod")
	w.reported(1, policy.Drifted, "drift · 1 difference", "terraform_data.app differs", "Left out by drift.ignore: 1 difference")
}

func TestACheckGivesWayToAnApprovedApply(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"ansible/inventory.sh": inventoryScript(waitAtTheBarrier),
		"ansible/site.yml":     play("    - ansible.builtin.ping:\n"),
	}))
	w.terraformByHand(resource("app", "v1"))
	w.serve(prodScripted + driftRules(""))
	w.next("prod", policy.Unneeded)
	w.merge(mika, "Upgrade", files{"terraform/main.tf": resource("app", "v2")})
	card := w.next("prod", policy.Waiting)
	w.pass(0)

	barrier := w.raiseBarrier()
	w.pass(time.Hour)
	barrier.reached()
	// The check stays blocked on the barrier that it has opened, and only that check.
	w.must(os.Rename(w.hostFile("barrier"), w.hostFile("old-barrier")))
	w.checkFinds(policy.Clean, func() { w.apply(noor, card) })
	w.inState("prod", "app", "v2")
	w.must(os.Rename(w.hostFile("old-barrier"), w.hostFile("barrier")))
	barrier.deserted()
}

func TestAPartAppliedEnvironmentIsReportedAsSuch(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform + driftRules("reconcile: auto"))
	w.merge(mika, "Migrate", files{"terraform/migrate.tf": runsShell("migrate", "cp $HOST/ready $HOST/migrated")})
	card := w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	w.becomes(card, policy.Failed)

	w.nextHourFinds(policy.Unfinished)
	report := w.reported(1, policy.Unfinished, "prod · part-applied")
	if !slices.Equal(report.Buttons(), []string{"Plan again"}) {
		t.Fatalf("the report offers %q, want Plan again alone", report.Buttons())
	}
	w.editByHand("ready", "yes")
	w.must(w.Slack.Click(w.patient(), stage.SlackID(mika), report.Message, "Plan again"))
	card = w.next("prod", policy.Waiting)
	w.click(noor, card, "Allow destroy", "prod", "It is tainted")
	w.apply(noor, w.reads(card, "allowed the destroy"))
	w.onHost("migrated", "yes")
	w.reported(2, policy.Clean, "no longer part-applied")
}
