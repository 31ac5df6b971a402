package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/policy"
)

func TestAMergeCommitASquashAndARebaseAllComeFromTheirPullRequests(t *testing.T) {
	w := newWorld(t, sample)
	w.adoptSample(prodTerraform)
	w.GitHub.SetLag(1)
	const warning = "These commits edit their own checks: .github/workflows/lint.yml."

	// Sam wrote the first commit of each of Mika's pull requests. The last touches no watched path.
	for _, release := range []struct {
		version, source string
		style           fakegithub.Style
		last            string
		warned          bool
	}{
		{"v2", "#1 Release v2", fakegithub.MergeCommit, "README.md", false},
		{"v3", "#2 Release v3", fakegithub.Squash, "README.md", false},
		{"v4", "#3 Release v4", fakegithub.Rebase, "README.md", false},
		{"v5", "#4 Release v5", fakegithub.Rebase, ".github/workflows/lint.yml", true},
	} {
		bump := w.change("Bump the app", appAt(release.version))
		bump.Author = sam
		w.mergePull(fakegithub.PullRequest{Title: "Release " + release.version, Author: mika, Merger: noor, Style: release.style, Commits: []fakegithub.Change{
			bump,
			w.change("Bump the queue", files{"terraform/queue.tf": resource("queue", release.version)}),
			w.change("Note the release", files{release.last: "# " + release.version + "\n"}),
		}})
		card := w.next("prod", policy.Waiting)
		w.says(card.Plain(), release.source, "from merged PRs")
		if release.warned {
			w.says(card.Plain(), warning)
		} else {
			w.omits(card.Plain(), "their own checks")
		}
		w.refused(mika, card, "Approve", "You are an author")
		w.refused(sam, card, "Approve", "You are an author")
		w.apply(noor, card)
		w.inState("prod", "app", release.version)
		w.inState("prod", "queue", release.version)
	}
}

func TestAForcePushIsHeldWithItsRangeFromTheMergeBase(t *testing.T) {
	w := newWorld(t, sample)
	w.adoptSample(prodTerraform)
	base := w.merge(lee, "Add a queue", files{"terraform/queue.tf": resource("queue", "v1")})
	lost := w.merge(lee, "Release v2", appAt("v2"))
	w.apply(noor, w.next("prod", policy.Waiting))

	_, err := w.repo.ForcePush(mika, base,
		w.change("Add a cache", files{"terraform/cache.tf": resource("cache", "v1")}), w.change("Release my own", appAt("forced")))
	w.must(err)
	card := w.next("prod", policy.Held)
	w.says(card.Plain(), "History was rewritten (mika)", policy.Short(lost)+" is no longer on the branch", "Add a cache", "Release my own")
	w.omits(w.threadReads(card, "Commits (3)"), "Add a queue", "Release v2")
	w.refused(mika, card, "Accept", "You are an author of what is held")

	w.click(mika, card, "Discard")
	w.becomes(card, policy.Discarded)
	w.merge(lee, "Grow the queue", files{"terraform/queue.tf": resource("queue", "v2")})
	card = w.next("prod", policy.Held)
	w.says(card.Plain(), "3 commits", policy.Short(lost)+" is no longer on the branch")
	w.refused(mika, card, "Accept", "You are an author of what is held")
	w.inState("prod", "app", "v2")

	w.click(noor, card, "Accept", "Mika took out a leaked key")
	w.apply(noor, w.becomes(card, policy.Waiting))
	w.inState("prod", "app", "forced")
	w.inState("prod", "cache", "v1")
	w.inState("prod", "queue", "v2")
}

// A rewind leaves only commits that were merged and approved, and still changes the infrastructure.
func TestARewindIsHeldThoughItAddsNoCommit(t *testing.T) {
	w := newWorld(t, sample)
	w.adoptSample(prodTerraform)
	first := w.repo.Head()
	lost := w.merge(lee, "Release v2", appAt("v2"))
	w.apply(noor, w.next("prod", policy.Waiting))

	_, err := w.repo.ForcePush(sam, first)
	w.must(err)
	card := w.next("prod", policy.Held)
	w.says(card.Plain(), "History was rewritten (sam)", policy.Short(lost)+" is no longer on the branch")
	w.click(sam, card, "Discard")
	w.click(sam, w.becomes(card, policy.Discarded), "Plan again")
	card = w.next("prod", policy.Held)
	w.refused(sam, card, "Accept", "You are an author of what is held")

	w.click(noor, card, "Accept", "v2 was a mistake")
	card = w.becomes(card, policy.Waiting)
	w.refused(sam, card, "Approve", "You are an author")
	w.inState("prod", "app", "v2")
	w.apply(noor, card)
	w.inState("prod", "app", "v1")
}

func TestAChangeTwoModulesDeepInPathsWithSpacesAndJapanese(t *testing.T) {
	const (
		root    = "本番 環境/main.tf"
		version = "shared modules/版/リリース 番号.txt"
	)
	w := newWorld(t, files{
		root: backend("prod") + `module "service" { source = "../shared modules/サービス" }
resource "terraform_data" "app" { input = module.service.release }
`,
		"shared modules/サービス/main.tf": `module "version" { source = "../版" }
output "release" { value = module.version.number }
`,
		"shared modules/版/main.tf": `output "number" { value = file("${path.module}/リリース 番号.txt") }`,
		version:                    "一",
	})
	w.deploy("  prod: {approvers: [mika, noor], terraform: {dir: 本番 環境}}")
	w.inState("prod", "app", "一")

	// Nothing uses this module, so even a direct push to it is no business of prod's.
	w.noticed(w.push(lee, "Sketch a module", files{"shared modules/版 2/main.tf": resource("unused", "v1")}))
	w.merge(mika, "版を上げる", files{version: "二"})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "#1 版を上げる (mika)", "update terraform_data.app", "run 2")
	w.omits(card.Plain(), "Sketch a module")
	w.apply(noor, card)
	w.inState("prod", "app", "二")
}

func TestADeletedRootIsAnnouncedAndItsResourcesLiveOn(t *testing.T) {
	w := newWorld(t, sample)
	w.adoptSample(prodTerraform)
	before := w.readIfThere(w.stateFile("prod"))

	w.mergePull(fakegithub.PullRequest{Title: "Retire prod", Author: mika, Commits: []fakegithub.Change{{Delete: []string{"terraform"}}}})
	card := w.next("prod", policy.Failed)
	w.says(card.Plain(), "stopped by the gate", "#1 Retire prod (mika)", "terraform is gone from the repository",
		"What it created lives on: nothing was destroyed.", "If it moved, change the environment's dir.")
	w.offersJust(card, "Plan again")
	if after := w.readIfThere(w.stateFile("prod")); after != before {
		t.Fatalf("the state was written to:\n%s", after)
	}

	// It comes back under another name, and finds its resource where it was.
	id := w.idInState("app")
	w.merge(mika, "Bring prod back", files{"prod/main.tf": backend("prod") + resource("app", "v2")})
	w.deploy("  prod: {approvers: [mika, noor], terraform: {dir: prod}}")
	w.inState("prod", "app", "v2")
	w.hasIDInState("app", id)
}
