package scenario

import (
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

const (
	prodAllApprove = `
  prod:
    approvers: [mika, noor, sam, lee]
    terraform: {dir: terraform}
`
	needsASecondPerson = "You are an author of this change, so it needs a second person."
)

// appAt is the change that sets the sample's one resource to a version.
func appAt(version string) files { return files{"terraform/main.tf": resource("app", version)} }

// callsOn expects a card to mention these people and no others.
func (w *world) callsOn(card stage.Card, people ...string) {
	w.t.Helper()
	var want []string
	for _, name := range people {
		want = append(want, stage.SlackID(name))
	}
	if slices.Sort(want); !slices.Equal(card.Pings(), want) {
		w.t.Fatalf("the card mentions %v, want %v", card.Pings(), want)
	}
}

func TestAuthorCoAuthorAndCommitterAreRefused(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodAllApprove)

	commit := w.change("Release v2\n\nCo-authored-by: Noor <1002+noor@users.noreply.github.com>", appAt("v2"))
	commit.Committer = sam
	w.mergePull(fakegithub.PullRequest{Title: "Release v2", Author: mika, Merger: lee, Commits: []fakegithub.Change{commit}})
	card := w.next("prod", policy.Waiting)
	w.callsOn(card, lee)
	for _, author := range []string{mika, noor, sam} {
		w.refused(author, card, "Approve", needsASecondPerson+" Ask lee.")
	}
	w.refused(noor, card, "Approve", "You count only as a co-author")
	w.inState("prod", "app", "v1")

	w.apply(lee, card) // merging is not writing
	w.inState("prod", "app", "v2")
}

func TestOnlyFullMembersWhoAreApproversMayApprove(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)

	w.Slack.UpdateUser(fakeslack.User{ID: stage.SlackID("stranger"), Name: "stranger"})
	w.refused("stranger", card, "Approve", "I don't know who you are on GitHub.")
	w.refused("stranger", card, "Discard", "I don't know who you are on GitHub.")

	// Sam is a listed approver throughout, so only his standing in Slack can be what bars him.
	for _, standing := range []struct {
		user fakeslack.User
		why  string
	}{
		{fakeslack.User{Guest: true}, "Guests cannot act on a run."},
		{fakeslack.User{Guest: true, SingleChannelGuest: true}, "Guests cannot act on a run."},
		{fakeslack.User{TeamID: "T0PARTNER"}, "Only members of this Slack workspace can act on a run"},
	} {
		standing.user.ID, standing.user.Name = stage.SlackID(sam), sam
		w.Slack.UpdateUser(standing.user)
		w.refused(sam, card, "Approve", standing.why)
		w.refused(sam, card, "Discard", standing.why)
	}
	w.inState("prod", "app", "")

	w.Slack.UpdateUser(fakeslack.User{ID: stage.SlackID(sam), Name: sam})
	w.apply(sam, card)
	w.inState("prod", "app", "v1")

	w.merge(mika, "Release v2", appAt("v2"))
	w.refused(lee, w.next("prod", policy.Waiting), "Approve", "You are not an approver for prod. Ask noor or sam.")
	w.inState("prod", "app", "v1")
}

func TestOnePersonCountsOnceWhateverTheirAccounts(t *testing.T) {
	w := newWorld(t, sample, fakegithub.User{ID: 2001, Login: "sam-work"})
	w.serveWith(stage.Settings{
		People: `
  - {github: mika, slack: U0MIKA}
  - {github: noor, slack: U0NOOR}
  - {github: [sam, sam-work], slack: U0SAM}
  - {github: lee, slack: U0LEE}`,
		Environments: prodTerraform + "    approvals: 2\n",
	})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Needs 2 approvals")

	w.click(sam, card, "Approve")
	w.callsOn(w.reads(card, "sam approved", "Needs 1 approval"), mika, noor)
	w.refused(sam, card, "Approve", "You have approved already, and one person counts once. Ask mika or noor.")
	w.inState("prod", "app", "")
	w.apply(noor, card)
	w.inState("prod", "app", "v1")

	w.merge("sam-work", "Release v2", appAt("v2"))
	w.refused(sam, w.next("prod", policy.Waiting), "Approve", needsASecondPerson)
	w.inState("prod", "app", "v1")
}

func TestARenamedAuthorIsStillBarred(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)

	w.GitHub.Rename(mika, "akim")
	w.restart()
	w.merge("akim", "Release v2", appAt("v2"))
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Release v2 (akim)")
	w.refused(mika, card, "Approve", needsASecondPerson)
	w.inState("prod", "app", "v1")

	w.apply(noor, card)
	w.inState("prod", "app", "v2")
}

func TestBarMergerMakesTheMergerAnAuthor(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform + "    bar_merger: true\n")

	w.mergePull(fakegithub.PullRequest{Title: "Release v2", Author: mika, Merger: noor, Commits: []fakegithub.Change{w.change("", appAt("v2"))}})
	card := w.next("prod", policy.Waiting)
	w.callsOn(card, sam)
	w.refused(noor, card, "Approve", "so it needs a second person. Ask sam.")
	w.inState("prod", "app", "v1")

	w.apply(sam, card)
	w.inState("prod", "app", "v2")
}

func TestSelfApprovalIsPrintedOnTheCard(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform + "    self_approval: true\n")

	w.merge(mika, "Release v2", appAt("v2"))
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "self_approval is on")
	w.refused(lee, card, "Approve", "You are not an approver for prod.")
	w.says(w.apply(mika, card).Plain(), "self_approval is on", "mika approved")
	w.inState("prod", "app", "v2")
}

func TestAContributorWithNoAccountHoldsUntilIdentified(t *testing.T) {
	const address = "noor@laptop.example"
	w := newWorld(t, sample, fakegithub.User{Name: "N", Email: address})
	mergeFromTheLaptop := func(version string) stage.Card {
		commit := w.change("", appAt(version))
		commit.Author = address
		w.mergePull(fakegithub.PullRequest{Title: "Release " + version, Author: lee, Commits: []fakegithub.Change{commit}})
		return w.next("prod", policy.Waiting)
	}
	w.deploy(prodTerraform)

	card := mergeFromTheLaptop("v2")
	w.says(card.Plain(), "Held: No account is known for N <noor@laptop.example>")
	w.offersJust(card, "Identify", "Approve", "Discard")
	w.refused(noor, card, "Approve", "Press Identify")
	w.click(mika, card, "Identify")
	mistakes, err := w.Slack.Submit(w.patient(), stage.SlackID(mika), "nor")
	w.must(err)
	w.says(strings.Join(mistakes, ""), "type nobody")
	_, err = w.Slack.Submit(w.patient(), stage.SlackID(mika), "@Noor ")
	w.must(err)
	card = w.reads(card, "mika says that N <noor@laptop.example> is noor")
	w.refused(noor, card, "Approve", needsASecondPerson)
	w.refused(mika, card, "Approve", needsASecondPerson)
	w.apply(sam, card)
	w.says(w.prints("audit"), "identify", "N <noor@laptop.example> is noor")

	w.restart()
	card = mergeFromTheLaptop("v3")
	w.refused(noor, card, "Approve", needsASecondPerson)
	w.apply(mika, card)
	w.inState("prod", "app", "v3")
}

func TestAnApproverDeactivatedBeforeTheApplyNoLongerCounts(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform + "    approvals: 2\n")
	card := w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	w.reads(card, "noor approved")

	w.Slack.UpdateUser(fakeslack.User{ID: stage.SlackID(noor), Name: noor, Deleted: true})
	w.click(sam, card, "Approve")
	card = w.reads(card, "waiting for approval", "noor no longer counts", "Needs 2 approvals")
	w.threadReads(card, "Nothing was applied, and the approvals no longer count.")
	w.inState("prod", "app", "")

	w.click(sam, card, "Approve")
	w.apply(mika, w.reads(card, "sam approved", "Needs 1 approval"))
	w.inState("prod", "app", "v1")
}

func TestAnApproverRemovedBeforeTheApplyNoLongerCounts(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform + "    approvals: 2\n")
	card := w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	w.reads(card, "noor approved")

	w.serve(`
  prod:
    approvers: [mika, sam]
    approvals: 2
    terraform: {dir: terraform}
`)
	w.click(sam, card, "Approve")
	card = w.reads(card, "waiting for approval", "sam approved", "Needs 1 approval")
	w.callsOn(card, mika)
	w.inState("prod", "app", "")

	w.apply(mika, card)
	w.inState("prod", "app", "v1")
	w.says(card.Plain(), "✓ sam approved") // and no tick for an approval that does not count
}
