package scenario

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

func calls(source string) string { return fmt.Sprintf("module \"m\" { source = \"../%s\" }\n", source) }

func TestAHoldAndItsAuthorFollowTheContent(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/main.tf": calls("modules/old"), "modules/old/main.tf": resource("app", "v1")}))
	w.deploy(prodTerraform)
	stillNoors := func() {
		t.Helper()
		card := w.next("prod", policy.Held)
		w.refused(noor, card, "Accept", "You are an author of what is held")
		w.click(sam, card, "Accept", "read it")
		w.apply(sam, w.becomes(card, policy.Waiting))
	}
	w.noticed(w.push(noor, "For later", files{"modules/unused/main.tf": resource("extra", "noor's")}))
	w.push(noor, "Quick fix", files{"modules/old/main.tf": resource("app", "v2")})
	w.next("prod", policy.Held)

	rename := w.change("", files{"terraform/main.tf": calls("modules/new"), "modules/new/main.tf": resource("app", "v2")})
	rename.Delete = []string{"modules/old"}
	w.mergePull(fakegithub.PullRequest{Title: "Rename", Author: mika, Commits: []fakegithub.Change{rename}})
	stillNoors()
	w.inState("prod", "app", "v2")

	w.merge(mika, "Use it", files{"terraform/extra.tf": `module "extra" { source = "../modules/unused" }`})
	stillNoors()
	w.inState("prod", "extra", "noor's")
	w.says(w.prints("status", "--json"), `"path": "modules/unused"`, "module extra in terraform/extra.tf:1")
}

func TestTracingGoesOnWhereGitHubCutItShort(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	w.must(w.Stop())
	for i := range 30 {
		w.merge(mika, "Release", appAt(fmt.Sprint(i)))
	}
	w.GitHub.FailOneIn(50)
	before := len(w.GitHub.Requests())
	w.restart()
	w.says(w.next("prod", policy.Waiting).Plain(), "and 27 more")
	asked := slices.DeleteFunc(w.GitHub.Requests()[before:], func(request string) bool { return !strings.HasSuffix(request, "/pulls") })
	if len(asked) > 40 {
		t.Errorf("GitHub was asked %d times about 30 commits", len(asked))
	}
}

func TestAServerFileEditedWhileTheCardWaitsMakesItStale(t *testing.T) {
	w := newWorld(t, sample.with(files{"ansible/site.yml": play(writes("motd", "{{ motd }}"))}))
	w.putOnHost("vars.yml", "motd: seen")
	w.serve(`
  prod:
    approvers: [noor]
    ansible: {dir: ansible, inventory: hosts.ini, args: ["-e@$HOST/vars.yml"], recheck: false}
`)
	card := w.next("prod", policy.Waiting)
	w.putOnHost("vars.yml", "motd: unseen")
	w.click(noor, card, "Approve")
	w.says(w.becomes(card, policy.Stale).Plain(), "vars.yml on the server changed after the preview")
	w.onHost("web1-motd", "")
	w.apply(noor, w.next("prod", policy.Waiting))
	w.onHost("web1-motd", "unseen")
}

func TestAnIncompletePlanSettlesNothing(t *testing.T) {
	w := newWorld(t, sample.with(files{"terraform/more.tf": resource("queue", "q1")}))
	wrapper := w.program("terraform")
	w.must(os.WriteFile(wrapper, []byte("#!/bin/sh\nTF_CLI_ARGS_plan=-target=terraform_data.app exec terraform \"$@\"\n"), 0o700))
	w.serve("  prod: {approvers: [noor], terraform: {dir: terraform, binary: " + wrapper + "}}")
	card := w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	w.says(w.becomes(card, policy.Failed).Plain(), "it was incomplete", "may be partly applied")
	w.inState("prod", "queue", "")
	if env := w.prodAsStored(); env.Settled.Commit != "" || !env.PartApplied {
		t.Errorf("%+v", env)
	}
}

// asReleased makes what is stored of a waiting run look as the first release left it, and returns its card anew.
func (w *world) asReleased(card stage.Card, edit func(*policy.Run)) stage.Card {
	w.t.Helper()
	ctx, store := w.t.Context(), w.Server.Pipeline().Store
	var saved policy.SavedHashes
	var err error
	saved.Plan, err = store.Unseal(ctx, card.Run, storage.PlanFile, func(io.Reader) error { return nil })
	w.must(err)
	saved.Workspace, err = store.Unseal(ctx, card.Run, storage.WorkspaceFile, func(io.Reader) error { return nil })
	w.must(err)
	run, err := store.Run(ctx, card.Run)
	w.must(err)
	run.Format, run.Watched = 0, nil
	edit(run)
	run.Digest = run.DigestOf(saved, run.Settings)
	w.must(store.Update(ctx, func(tx *storage.Tx) error {
		env, err := tx.Environment(ctx, run.Env)
		w.must(err)
		env.FirstHead, env.Target, env.StateLocation, env.Engine, env.AppliedWatched = "", "", "", "", nil
		return errors.Join(tx.SaveRun(ctx, run), tx.SaveEnvironment(ctx, env))
	}))
	w.restart()
	return w.reads(card, run.Digest[:8])
}

func TestACardOfTheFirstReleaseAppliesUnlessItMissedACommit(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	w.merge(mika, "Release v2", appAt("v2"))
	w.apply(noor, w.asReleased(w.next("prod", policy.Waiting), func(*policy.Run) {}))

	w.merge(noor, "Add a queue", files{"terraform/more.tf": resource("queue", "q1")})
	w.next("prod", policy.Waiting)
	w.merge(mika, "Release v3", appAt("v3"))
	card := w.asReleased(w.next("prod", policy.Waiting), func(run *policy.Run) { run.Range = run.Range[1:] })
	w.click(noor, card, "Approve")
	w.says(w.becomes(card, policy.Stale).Plain(), "did not name all the authors")
	w.inState("prod", "queue", "")
}
