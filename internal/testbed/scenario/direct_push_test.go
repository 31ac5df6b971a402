package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestADirectPushIsHeldBeforeAnyOfItsCodeRuns(t *testing.T) {
	w := newWorld(t, sample)
	terraform := filepath.Join(w.Dir, "terraform")
	script := fmt.Sprintf("#!/bin/sh\nprintf . >> '%s'\nexec '%s' \"$@\"\n", w.hostFile("terraform-calls"), testtools.Program(t, "terraform"))
	w.must(os.WriteFile(terraform, []byte(script), 0o700)) //nolint:gosec // a program has to be executable
	w.adoptSample(fmt.Sprintf(`
  prod:
    approvers: [mika, noor, sam]
    terraform: {dir: terraform, binary: %q}
    ansible: {dir: ansible, inventory: hosts.ini}
`, terraform))
	w.must(os.Remove(w.hostFile("terraform-calls")))
	nothingRan := func() {
		t.Helper()
		w.onHost("terraform-calls", "")
		w.onHost("footprints", "")
		w.inState("prod", "app", "v1")
		w.onHost("web1-motd", "hello")
	}

	pushed := w.push(mika, "Quick fix", files{
		"terraform/main.tf": resource("app", "pushed"),
		"ansible/site.yml":  play(leavesFootprint + writes("motd", "pushed")),
	})
	card := w.next("prod", policy.Held)
	w.says(card.Plain(), "Not from a merged pull request: 1 commit", policy.Short(pushed), "None of this code has run.")
	w.offersJust(card, "Accept", "Discard")
	nothingRan()

	w.click(mika, card, "Discard")
	w.click(mika, w.becomes(card, policy.Discarded), "Plan again")
	card = w.next("prod", policy.Held)
	w.click(noor, card, "Discard")
	w.becomes(card, policy.Discarded)
	w.merge(lee, "Add a queue", files{"terraform/queue.tf": resource("queue", "v1")})
	card = w.next("prod", policy.Held)
	w.says(card.Plain(), "Not from a merged pull request: 1 commit", policy.Short(pushed), "Add a queue")
	nothingRan()

	w.click(noor, card, "Accept", "Read it with Mika")
	card = w.becomes(card, policy.Waiting)
	w.onHost("footprints", ".")
	w.inState("prod", "app", "v1")
	w.apply(noor, card)
	w.inState("prod", "app", "pushed")
	w.inState("prod", "queue", "v1")
	w.onHost("web1-motd", "pushed")
}

func TestAcceptIsRefusedToThePusherAndRememberedPerCommit(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)

	// Sam is an admin, and signs the commit with someone else's name.
	fix := w.change("Quick fix", files{"terraform/main.tf": resource("app", "fixed")})
	fix.Author, fix.Committer = lee, lee
	first, err := w.repo.Push(sam, fix)
	w.must(err)
	card := w.next("prod", policy.Held)
	w.refused(sam, card, "Accept", "You are an author of what is held")
	w.click(noor, card, "Accept", "Sam was on call")
	card = w.becomes(card, policy.Waiting)
	w.threadReads(card, "noor accepted what was held.", "Sam was on call")
	w.refused(sam, card, "Approve", "You are an author")

	w.restart()
	w.merge(lee, "Add a queue", files{"terraform/queue.tf": resource("queue", "v1")})
	w.says(w.next("prod", policy.Waiting).Plain(), "Quick fix", "accepted without a PR")

	second := w.push(sam, "Another fix", files{"terraform/queue.tf": resource("queue", "fixed")})
	card = w.next("prod", policy.Held)
	w.says(card.Plain(), "Not from a merged pull request: 1 commit", policy.Short(second))
	w.omits(card.Plain(), policy.Short(first))
	w.inState("prod", "app", "v1")

	w.click(mika, card, "Accept", "Sam was still on call")
	w.apply(mika, w.becomes(card, policy.Waiting))
	w.inState("prod", "app", "fixed")
	w.inState("prod", "queue", "fixed")
}

func TestAMergeQueuePassesAndAnIndirectMergeIsHeld(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	w.GitHub.SetLag(1)
	release := func(version string, style fakegithub.Style) string {
		return w.mergePull(fakegithub.PullRequest{Title: "Release " + version, Author: mika, Merger: sam, Style: style, Commits: []fakegithub.Change{
			w.change("Bump the app", files{"terraform/main.tf": resource("app", version)}),
		}})
	}

	release("v2", fakegithub.Queue)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "#1 Release v2 (mika)", "from merged PRs")
	w.refused(mika, card, "Approve", "You are an author")
	w.apply(sam, card)
	w.inState("prod", "app", "v2")

	// GitHub calls these pull requests merged, but Sam pushed them from his own machine.
	for i, style := range []fakegithub.Style{fakegithub.Indirect, fakegithub.IndirectMerge} {
		head := release(fmt.Sprint("v", i+3), style)
		card = w.next("prod", policy.Held)
		w.says(card.Plain(), policy.Short(head)+" pushed directly by sam")
		w.omits(card.Plain(), "@mika", "@sam")
		w.refused(sam, card, "Accept", "You are an author of what is held")
		w.refused(mika, card, "Accept", "You are an author of what is held")
		w.inState("prod", "app", fmt.Sprint("v", i+2))
		w.click(noor, card, "Accept", "It is what was reviewed")
		w.apply(noor, w.becomes(card, policy.Waiting))
	}
	w.inState("prod", "app", "v4")
}
