package scenario

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// requests types a request, and returns its card once that has come to rest.
func (w *world) requests(who, text string, state policy.State, phrases ...string) stage.Card {
	w.t.Helper()
	w.says(w.slash(who, text), "Its card is on the way")
	card := w.next(strings.Fields(text)[1], state)
	w.says(card.Plain(), phrases...)
	return card
}

func (w *world) allowAndApply(who string, card stage.Card) {
	w.t.Helper()
	w.click(who, card, "Allow destroy", card.Env, "as asked")
	w.apply(who, w.reads(card, "allowed the destroy"))
}

func tagged(tag, task string) string { return task + "      tags: " + tag + "\n" }

func TestALimitIsACanaryAndTheRemainderFollows(t *testing.T) {
	w := newWorld(t, sample.with(files{"ansible/hosts.ini": localHosts("web1", "web2")}))
	w.deploy("  prod:\n    approvers: [mika, noor, sam]\n    ansible: {dir: ansible, inventory: hosts.ini, recheck: false}\n")
	w.says(w.slash(noor, "plan prod --target a.b"), "--target is for a Terraform root, and prod has none")
	w.merge(mika, "Greet", files{"ansible/site.yml": play(writes("motd", "welcome"))})
	open := w.next("prod", policy.Waiting)

	canary := w.requests(noor, "plan prod —limit “web1”", policy.Waiting, "Partial run, asked for by noor", "--limit web1")
	w.becomes(open, policy.Superseded)
	w.refused(noor, canary, "Approve", "You asked for this run")
	w.apply(sam, canary)
	w.onHost("web1-motd", "welcome")
	w.onHost("web2-motd", "hello")

	rest := w.next("prod", policy.Waiting)
	w.says(rest.Plain(), "The remainder of run 3", "Greet", "web2")
	w.says(w.slash(lee, "status"), "run 3 was a partial one", "1 unapplied")
	w.refused(mika, rest, "Approve", "You are an author")
	w.apply(sam, rest)
	w.onHost("web2-motd", "welcome")
	w.says(w.slash(lee, "history prod"), "partial run, asked for by noor")
}

func TestTheFormAndAPlaybookWithNothingPredicted(t *testing.T) {
	testtools.Slow(t)
	const stamp = "    - name: Stamp\n      ansible.builtin.shell: printf x >> $HOST/stamps\n"
	w := newWorld(t, sample.with(files{"ansible/site.yml": play(tagged("motd", writes("motd", "hello")) + tagged("stamp", stamp))}))
	w.deploy(prodBothNoRecheck)
	card := w.requests(mika, "plan prod", policy.Waiting, "Nothing is predicted, but this was asked for by mika")
	w.refused(mika, card, "Approve", "You asked for this run")
	w.apply(noor, card)
	w.onHost("stamps", "xx")

	w.requests(mika, "plan prod --limit web1,wbe2", policy.Failed, "--limit=wbe2 matches nothing in the inventory")
	w.editByHand("web1-motd", "edited")
	w.must(w.Slack.Command(w.patient(), stage.SlackID(mika), stage.Channel, "plan"))
	mistakes, err := w.Slack.Submit(w.patient(), stage.SlackID(mika), "prdo", "web", "", "", "", "")
	w.must(err)
	w.says(strings.Join(mistakes, " "), "Did you mean prod?", "--replace cannot take")
	_, err = w.Slack.Submit(w.patient(), stage.SlackID(mika), "Prod", "", "", "", "", "stamp")
	w.must(err)
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "--skip-tags stamp", "Only the playbook runs")
	w.omits(card.Plain(), "Dropped")
	w.apply(noor, card)
	w.onHost("web1-motd", "hello")
	w.onHost("stamps", "xx")
	w.next("prod", policy.Unneeded)
}

func TestARollbackStaysUntilTheNextMerge(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/queue.tf": resource("queue", "q1")}))
	const prod = prodTerraform + "    destroy: {allow: ['*']}\n"
	w.deploy(prod)
	w.merge(mika, "Upgrade", files{"terraform/main.tf": resource("app", "v2"), "terraform/queue.tf": "\n"})
	w.apply(noor, w.next("prod", policy.Waiting))

	card := w.requests(noor, "rollback prod", policy.Waiting, "Rollback to", "(run 1), asked for by noor", "Upgrade",
		"A rollback cannot undo", "the data does not come back: terraform_data.queue")
	w.refused(noor, card, "Approve", "You asked for this run")
	w.apply(mika, card)
	w.inState("prod", "app", "v1")
	w.checkFinds(policy.Clean, func() { w.slash(sam, "drift prod") })
	w.GitHub.Rename("acme/infra", "acme/platform")
	w.reload(prod + "    repo: acme/platform\n")
	w.next("prod", policy.Unneeded)
	w.says(w.slash(lee, "status"), "Rolled back to", "1 unapplied")

	w.merge(lee, "Add a cache", files{"terraform/cache.tf": resource("cache", "c1")})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "This brings back 1 commit that run 3 rolled back", "Upgrade")
	w.click(mika, card, "Approve")
	w.says(w.reads(card, "mika approved").Plain(), "Needs 1 approval")
	w.apply(sam, card)
	w.inState("prod", "app", "v2")
	w.omits(w.slash(lee, "status"), "Rolled back")
}

// engines are the ways in which a root can be run: its settings, and any files that it needs besides.
var engines = map[string]struct {
	settings string
	more     files
}{
	"terraform":  {"binary: terraform", nil},
	"tofu":       {"binary: tofu", nil},
	"terragrunt": {"binary: terraform", files{"terraform/terragrunt.hcl": "terraform { source = \".\" }\n"}},
}

// onEachEngine leaves all but Terraform to the slow tier.
func onEachEngine(t *testing.T, first files, story func(w *world, prod string)) {
	t.Parallel()
	for name, engine := range engines {
		t.Run(name, func(t *testing.T) {
			if name != "terraform" {
				testtools.Slow(t)
				testtools.Program(t, name)
			}
			settings := "{dir: terraform, lock_timeout: 0s, " + engine.settings + "}"
			story(newWorld(t, first.with(engine.more)), strings.Replace(prodTerraform, "{dir: terraform}", settings, 1))
		})
	}
}

func TestReplaceTargetAndDestroy(t *testing.T) {
	const servers = `resource "terraform_data" "web" {
  for_each = toset(["blue", "green"])
  provisioner "local-exec" { command = "printf x >> $HOST/${each.key}" }
}
`
	onEachEngine(t, sample.with(files{"terraform/web.tf": servers}), func(w *world, prod string) {
		w.deploy(prod)
		card := w.requests(mika, "plan prod -replace terraform_data.web[“blue”]", policy.Waiting, "Forced replacement, asked for by mika")
		w.refused(mika, card, "Allow destroy", "You asked for this run")
		w.allowAndApply(noor, card)
		w.onHost("blue", "xx")
		w.onHost("green", "x")

		w.merge(lee, "Grow", files{"terraform/main.tf": resource("app", "v2") + resource("queue", "q1")})
		w.next("prod", policy.Waiting)
		w.slash(mika, "plan prod --target terraform_data.qeue")
		w.says(w.becomes(stage.Card{Run: 4}, policy.Failed).Plain(), "--target=terraform_data.qeue matches nothing")
		w.lastRun["prod"] = 4
		w.says(w.next("prod", policy.Waiting).Plain(), "Grow", "still to be applied")
		w.apply(noor, w.requests(mika, "plan prod --target=terraform_data.queue", policy.Waiting, "Partial run"))
		w.inState("prod", "queue", "q1")
		w.inState("prod", "app", "v1")
		w.apply(noor, w.next("prod", policy.Waiting))
		w.inState("prod", "app", "v2")

		removal := w.removal("terraform/main.tf")
		removal.Commits[0].Delete = []string{"terraform/main.tf", "terraform/web.tf", "terraform/backend.tf"}
		if strings.Contains(w.t.Name(), "terragrunt") {
			removal.Commits[0].Delete = append(removal.Commits[0].Delete, "terraform/terragrunt.hcl")
		}
		w.mergePull(removal)
		w.says(w.next("prod", policy.Failed).Plain(), "is gone from the repository", "/plangate destroy prod")
		w.says(w.slash(mika, "destroy prod"), "Only admins may destroy")
		card = w.requests(sam, "destroy prod", policy.Waiting, "Destroys all of prod, asked for by sam", "4 to destroy")
		w.refused(sam, card, "Allow destroy", "You asked for this run")
		w.allowAndApply(noor, card)
		if left := w.state("prod").Resources; len(left) > 0 {
			w.t.Fatalf("the state still has %+v", left)
		}
		w.says(w.slash(noor, "drift prod"), "was destroyed by run")
	})
}

func TestOnlyTheLockThatWasShownIsReleased(t *testing.T) {
	onEachEngine(t, sample, func(w *world, prod string) {
		remote := w.remoteState()
		hold := func(id string) {
			remote.change(func() {
				remote.lock = []byte(`{"ID": "` + id + `", "Who": "ci@runner-7", "Operation": "OperationTypeApply", "Created": "2020-01-01T00:00:00Z"}`)
			})
		}
		w.deploy(prod)
		w.requests(mika, "unlock prod", policy.Unneeded, "The state is not locked")
		hold("first-lock")
		w.merge(mika, "Upgrade", files{"terraform/main.tf": resource("app", "v2")})
		w.says(w.next("prod", policy.Failed).Plain(), "/plangate unlock prod")

		card := w.requests(noor, "unlock prod", policy.Waiting, "ID: first-lock", "Holder: ci@runner-7 (apply)", " days, since 1 Jan")
		w.refused(noor, card, "Approve", "You asked for this run")
		hold("second-lock")
		w.click(mika, card, "Approve")
		w.becomes(card, policy.Stale)
		card = w.next("prod", policy.Waiting)
		_, lock := remote.read()
		w.says(lock, "second-lock")
		w.threadReads(w.apply(mika, w.reads(card, "ID: second-lock")), "The lock second-lock was released")
		w.apply(noor, w.next("prod", policy.Waiting))
		w.inRemoteState(remote, "app", "v2")
	})
}

func TestALockThatEndsOnlyWithItsHolderIsNotOffered(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample.with(files{"terraform/backend.tf": "terraform {\n  backend \"pg\" {}\n}\n"}))
	database := testtools.Postgres(t)
	w.serve(named("prod", fmt.Sprintf("backend_config: {conn_str: %q}", database)))
	w.next("prod", policy.Waiting)
	holder, err := sql.Open("pgx", database)
	w.must(err)
	defer func() { _ = holder.Close() }()
	_, err = holder.ExecContext(w.patient(), "SELECT pg_advisory_lock(-1)") // as Terraform does for a state that it has yet to write
	w.must(err)
	card := w.requests(noor, "unlock prod", policy.Failed, "No command can release it", "ends with its holder's session")
	w.omits(card.Plain(), "took it") // Terraform describes its own attempt, as if that were the holder
}

func TestAnErroredStateIsPushedThroughTheGateUnderANewName(t *testing.T) {
	onEachEngine(t, sample, func(w *world, prod string) {
		remote := w.remoteState()
		w.deploy(prod)
		w.merge(mika, "Add a queue", files{"terraform/queue.tf": resource("queue", "q1")})
		card := w.next("prod", policy.Waiting)
		remote.change(func() { remote.readOnly = true })
		w.click(noor, card, "Approve")
		w.says(w.becomes(card, policy.Failed).Plain(), "errored.tfstate", "/plangate unlock prod")
		remote.change(func() {
			remote.readOnly = false
			remote.lock = []byte(`{"ID": "left-behind"}`)
		})

		w.reload(strings.Replace(prod, "prod:", "live:", 1))
		w.deploysChannelReads("live manages what prod did")
		w.reads(stage.Card{Run: 3}, "/plangate clear live")
		unlock := w.requests(noor, "unlock live", policy.Waiting, "ID: left-behind", "Pushes the errored.tfstate of run 2", "2 resources")
		if unlock.Run != 4 {
			w.t.Errorf("the unlock is run %d, but the rename should have started only one", unlock.Run)
		}
		w.apply(sam, unlock)
		w.inRemoteState(remote, "queue", "q1")
		w.says(w.slash(sam, "clear live"), "live is cleared")
		w.says(w.next("live", policy.Waiting).Plain(), "no changes")
	})
}

func (w *world) inRemoteState(remote *stateServer, name, want string) {
	w.t.Helper()
	state, _ := remote.read()
	w.must(os.WriteFile(w.stateFile("prod"), []byte(state), 0o600))
	w.inState("prod", name, want)
}
