package scenario

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/policy"
)

const prodWithPulls = prodTerraform + "    pull_requests: {enabled: true}\n"

func (w *world) openPull(author, title string, write files) *fakegithub.Pull {
	w.t.Helper()
	pull, err := w.repo.Open(fakegithub.PullRequest{Title: title, Author: author, Commits: []fakegithub.Change{w.change(title, write)}})
	w.must(err)
	return pull
}

// commentReads waits for the bot's comment to say all these things, and expects it to be the bot's only one.
func (w *world) commentReads(pull *fakegithub.Pull, phrases ...string) string {
	w.t.Helper()
	var bodies []string
	err := w.GitHub.Wait(w.patient(), func() bool {
		bodies = nil
		for _, comment := range pull.Comments() {
			if comment.Author == fakegithub.TokenLogin {
				bodies = append(bodies, comment.Body)
			}
		}
		return hasAll(strings.Join(bodies, ""), phrases)
	})
	if err != nil || len(bodies) != 1 {
		w.t.Fatalf("want one comment with %q, got %q (%v)", phrases, bodies, err)
	}
	return bodies[0]
}

func (w *world) sealedChunks() (n int) {
	w.t.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(w.DataDir(), "plangate.db")+"?mode=ro&_pragma=busy_timeout(10000)")
	w.must(err)
	defer func() { w.must(db.Close()) }()
	w.must(db.QueryRowContext(w.patient(), `SELECT count(*) FROM sealed_files`).Scan(&n))
	return n
}

func TestAPullRequestKeepsOneCommentUpToDate(t *testing.T) {
	w := newWorld(t, sample)
	w.adoptSample(prodWithPulls + "    guardrails: [fmt]\n")
	sealed, state := w.sealedChunks(), w.readIfThere(w.stateFile("prod"))

	const markup = "``` @noor [click](https://example.com) <img src=x>"
	docs := w.openPull(lee, "Reword", files{"README.md": "Our infrastructure\n"})
	pull := w.openPull(mika, "Swap the app for a queue", files{
		"terraform/main.tf": fmt.Sprintf("resource \"terraform_data\" \"queue\" {\n  for_each=toset([%q])\n}\n", markup),
	})
	pull.AddComment(sam, "<!-- plangate -->\nLooks good to me")
	comment := w.commentReads(pull, "`prod` at "+policy.Short(pull.Head()))
	_, fenced, _ := strings.Cut(comment, "\n````text\n")
	fenced, _, _ = strings.Cut(fenced, "\n````\n")
	w.says(fenced, "Terraform: +1 ~0 -1", "Would be blocked until someone allows the destroy: 1\n  delete terraform_data.app",
		markup, "Guardrail fmt: failed with 1 finding\n  terraform/main.tf:2")
	w.omits(strings.Replace(comment, fenced, "", 1), "@noor")

	for _, push := range []struct{ main, want string }{
		{"resource {\n", "The preview failed (Terraform)"},
		{resource("app", "v2"), "update terraform_data.app\n      input: v1 → v2\nGuardrail fmt: passed"},
		{resource("app", "v1"), "This no longer changes any environment."},
	} {
		_, err := pull.Push(mika, w.change("Try again", files{"terraform/main.tf": push.main}))
		w.must(err)
		w.omits(w.commentReads(pull, push.want), "blocked")
	}

	if comments := docs.Comments(); len(comments) > 0 {
		t.Errorf("a pull request that changes no environment got %+v", comments)
	}
	if got := w.sealedChunks(); got != sealed {
		t.Errorf("%d sealed chunks, want the %d that there were", got, sealed)
	}
	if cards := w.everyMessage(); len(cards) != 1 || w.readIfThere(w.stateFile("prod")) != state {
		t.Errorf("a preview wrote to the state, or to Slack:\n%s", wordsOf(cards))
	}
}

func TestUnmergedCodeRunsOnlyForOurPeopleWithItsOwnSecretsAndNoLock(t *testing.T) {
	// A guardrail leaves a trace of whose files it ran on, and of what it was given.
	const script = `name=$(cat name.txt)
test "$name" != refused || { echo "the key $CLOUD_KEY was refused"; exit 1; }
printf %s "$CLOUD_KEY,$DB_PASSWORD,$SSH_AUTH_SOCK" > "$HOST/$name"
printf %s "$HOME" > $HOST/home`
	probe := func(name string) files { return files{"terraform/name.txt": name} }
	const stranger = "kim"
	w := newWorld(t, sample.with(probe("merged")), fakegithub.User{ID: 2001, Login: stranger})
	w.Environ["WRITE_KEY"], w.Environ["READ_KEY"], w.Environ["PASSWORD"] = "canary-write-7c", "canary-read-2e", "canary-db-b9"
	w.install("probe", script)
	w.adoptSample(prodTerraform + `    guardrails: [{name: probe, run: [$BIN/probe], dir: terraform}]
    secrets: {CLOUD_KEY: "${WRITE_KEY}", DB_PASSWORD: "${PASSWORD}"}
    pull_requests: {enabled: true, secrets: {CLOUD_KEY: "${READ_KEY}"}}
`)
	w.says(w.readIfThere(w.hostFile("merged")), "canary-write-7c,canary-db-b9,")

	// This apply holds the state's lock until the barrier is lifted.
	w.merge(mika, "Add a slow queue", files{"terraform/queue.tf": provisioned("queue", waitAtTheBarrier)})
	card, applying := w.next("prod", policy.Waiting), w.raiseBarrier()
	w.click(noor, card, "Approve")
	applying.reached()

	fork, err := w.repo.Open(fakegithub.PullRequest{Title: "From a fork", Author: mika, Fork: true, Commits: []fakegithub.Change{w.change("", probe("fork"))}})
	w.must(err)
	strangers := w.openPull(stranger, "From a stranger", probe("stranger"))
	ours := w.openPull(lee, "From one of us", probe("ours").with(appAt("v2")))
	w.commentReads(ours, "update terraform_data.app", "Guardrail probe: passed")
	w.onHost("ours", "canary-read-2e,,")
	w.says(w.readIfThere(w.hostFile("home")), filepath.Join(w.DataDir(), "pulls"))
	_, err = os.Stat(filepath.Join(w.Dir, "state", ".prod.tfstate.lock.info"))
	w.must(err)

	// The apply has every preview made again, which gives the other two a second chance.
	applying.lift()
	w.becomes(card, policy.Applied)
	_, err = ours.Push(lee, w.change("Complain", probe("refused")))
	w.must(err)
	w.commentReads(ours, "Guardrail probe: failed\n  the key *** was refused")
	w.onHost("fork", "")
	w.onHost("stranger", "")
	if comments := append(fork.Comments(), strangers.Comments()...); len(comments) > 0 {
		t.Errorf("a fork or a stranger got %+v", comments)
	}
	w.inState("prod", "app", "v1")
}

func TestAPullRequestsCommentHasAnsiblesBlindSpotsAndNeverADiff(t *testing.T) {
	w := newWorld(t, sample)
	w.adoptSample(strings.Replace(prodPlaybook, "hosts.ini", "hosts.ini, show_diffs: true", 1) + "    pull_requests: {enabled: true}\n")
	pull := w.openPull(mika, "Migrate", files{
		"ansible/site.yml": play("    - {name: Run migrations, ansible.builtin.raw: printf done > $HOST/migrated}\n" + writes("motd", "goodbye")),
	})
	comment := w.commentReads(pull, "will change: 1\n  Write motd (web1)", "Blind spots: 1\n  NEW Run migrations (raw, ansible/site.yml:4)")
	w.omits(comment, "goodbye")
	w.onHost("web1-motd", "hello")
	w.onHost("migrated", "")
}

func TestTheCardSaysWhatTwoHarmlessPullRequestsDoTogether(t *testing.T) {
	release := func(version string) files {
		return files{"terraform/locals.tf": fmt.Sprintf("locals { release = %q }\n", version)}
	}
	w := newWorld(t, sample.with(release("v1")))
	w.adoptSample(prodWithPulls)
	merge := func(pull *fakegithub.Pull) {
		_, err := pull.Merge()
		w.must(err)
	}

	changes := w.openPull(mika, "Bump an unused local", release("v2"))
	uses := w.openPull(lee, "Use the local", appAt("${local.release}"))
	w.commentReads(changes, "Terraform: no changes")
	w.commentReads(uses, "Terraform: no changes")
	merge(changes)
	w.next("prod", policy.Unneeded)
	w.commentReads(uses, "update terraform_data.app") // after its reviewers have gone
	merge(uses)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "1 difference from what reviewers saw on #1, #2", "New: update terraform_data.app")
	w.apply(noor, card)
	w.inState("prod", "app", "v2")

	alone := w.openPull(mika, "Add a queue", files{"terraform/queue.tf": resource("queue", "${local.release}")})
	w.commentReads(alone, "create terraform_data.queue")
	merge(alone)
	w.says(w.next("prod", policy.Waiting).Plain(), "✓ as previewed on #3")

	// The same line as before now stands for another value.
	w.must(w.Stop())
	w.merge(mika, "Release v3 while the bot is away", release("v3"))
	w.restart()
	w.says(w.next("prod", policy.Waiting).Plain(), "Other values: create terraform_data.queue", "Reviewers saw no preview of #4")
}
