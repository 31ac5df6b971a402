package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

const byStage = `
  "app-{stage}":
    approvers: [mika, noor]
    after: [app-dev]
    terraform: {dir: "envs/{stage}", backend_config: {path: "$STATE/{stage}.tfstate"}}
`

func stageRoot(stage, value string) files {
	return files{"envs/" + stage + "/main.tf": "terraform {\n  backend \"local\" {}\n}\n" + resource("app", value)}
}

func (w *world) remove(author string, paths ...string) {
	w.t.Helper()
	w.mergePull(fakegithub.PullRequest{Title: "Remove", Author: author, Commits: []fakegithub.Change{{Message: "Remove", Delete: paths}}})
}

func TestRootsComeAndGoUnderATemplate(t *testing.T) {
	w := newWorld(t, stageRoot("dev", "v1"))
	w.serve(byStage)
	w.apply(noor, w.next("app-dev", policy.Waiting)) // Lee pushed it, but it is a first sight
	w.inState("dev", "app", "v1")

	w.must(w.Stop())
	w.push(noor, "Add prod", stageRoot("prod", "p1").with(stageRoot("-rf", "x")).with(stageRoot("caf\xe9", "x")))
	w.merge(mika, "Tidy", files{"README.md": "tidy"})
	w.restart()
	card := w.next("app-prod", policy.Held)
	w.deploysChannelReads(`"envs/-rf" is no environment`, "envs/caf")
	w.refused(noor, card, "Accept", "You are an author of what is held")

	// Going and coming back by a pull request does not launder the push.
	w.remove(mika, "envs/prod/main.tf")
	w.becomes(card, policy.Superseded)
	w.deploysChannelReads("app-prod has no resources, and is no longer an environment")
	w.merge(noor, "Add prod again", stageRoot("prod", "p1"))
	card = w.next("app-prod", policy.Held)
	w.click(sam, card, "Accept", "read it")
	card = w.becomes(card, policy.Waiting)
	w.click(noor, card, "Approve") // for Mika's removal
	w.apply(mika, card)
	w.inState("prod", "app", "p1")

	w.remove(mika, "envs/prod/main.tf", "envs/caf\xe9/main.tf")
	w.deploysChannelReads("envs/prod is gone from main")
	w.next("app-prod", policy.Failed)
	w.restart()
	status, err := w.command(nil, "status").Output()
	w.must(err)
	w.says(string(status), "app-dev", "app-prod")
	w.omits(fmt.Sprint(w.Server.Pipeline().Config.Refused), "envs/caf")
	w.slash(sam, "destroy app-prod")
	card = w.next("app-prod", policy.Waiting)
	w.click(noor, card, "Allow destroy", "app-prod", "it is gone")
	w.apply(noor, w.becomes(card, policy.Waiting))
	w.inState("prod", "app", "")
}

func TestANewFolderTakesOverNoNameAndNoState(t *testing.T) {
	testtools.Slow(t)
	moved := files{"main.tf": backend("moved") + resource("app", "m1")}
	w := newWorld(t, files{"legacy/main.tf": backend("old") + resource("app", "v1"), "envs/a/main.tf": moved["main.tf"]})
	const template = `  "app-{stage}": {approvers: [mika, noor], terraform: {dir: "envs/{stage}"}}` + "\n"
	w.serve("  app-a: {approvers: [mika, noor], terraform: {dir: envs/a}}\n  app-old: {approvers: [sam], terraform: {dir: legacy}}")
	w.apply(sam, w.next("app-old", policy.Waiting))
	card := w.next("app-a", policy.Waiting)
	w.reload(template)
	w.noticed(w.merge(mika, "Tidy", files{"README.md": "tidy"}))
	w.apply(noor, w.becomes(card, policy.Waiting)) // the card has outlived the change to a template

	w.merge(mika, "Take over", files{"envs/old/main.tf": backend("new"), "envs/thief/main.tf": backend("old")})
	w.deploysChannelReads("it would take over the name and history of an earlier app-old")
	w.says(w.next("app-thief", policy.Failed).Plain(), "This is the Terraform state of app-old")
	w.inState("old", "app", "v1")

	// A folder that is renamed within its template keeps its guards.
	w.slash(sam, "freeze app-a the sale")
	w.mergePull(fakegithub.PullRequest{Title: "Rename", Author: mika, Commits: []fakegithub.Change{{
		Message: "Rename", Delete: []string{"envs/a/main.tf"}, Write: w.change("", files{"envs/b/main.tf": moved["main.tf"]}).Write,
	}}})
	w.deploysChannelReads("app-b manages what app-a did")
	w.next("app-b", policy.Unneeded)
	status, err := w.command(nil, "status").Output()
	w.must(err)
	w.says(string(status), "Frozen by sam")
	if strings.Contains(string(status), "app-a ") {
		t.Errorf("app-a is still an environment:\n%s", status)
	}
}

func TestAFolderGetsOnlyItsOwnSecret(t *testing.T) {
	testtools.Slow(t)
	root := func(stage string) files {
		return files{"envs/" + stage + "/main.tf": backend(stage) + runsShell("tell", `echo "$KEY" > $HOST/`+stage)}
	}
	w := newWorld(t, root("eu-prod").with(root("eu_prod")).with(root("dev")))
	w.Environ["KEY_EU_PROD"] = "canary-of-eu-prod"
	w.serve(`  "{stage}": {approvers: [noor], terraform: {dir: "envs/{stage}"}, secrets: {KEY: "${KEY_{stage}}"}}`)
	w.deploysChannelReads(`"envs/eu_prod" is no environment`)
	w.says(w.next("dev", policy.Failed).Plain(), "KEY_DEV is not set")
	w.apply(noor, w.next("eu-prod", policy.Waiting))
	w.onHost("eu-prod", "canary-of-eu-prod\n")
	w.showsNone("canary-of-eu-prod")
	doctor, _ := w.command(nil, "doctor").CombinedOutput() // it exits 1
	w.says(strings.Join(strings.Fields(string(doctor)), " "), "envs/{stage} gives 2 of the environments", `"envs/eu_prod" is no environment`, "KEY_DEV is not set")
}

func TestANamedRootThatComesLaterIsNoFirstSight(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, files{"README.md": "soon"})
	w.serve(prodTerraform)
	w.deploysChannelReads("nothing to plan on branch main", "no commit on the branch has ever had terraform")
	w.push(noor, "Add the root", sample)
	w.next("prod", policy.Held)
}

func TestFoldersThatAreNotRunAreToldWhy(t *testing.T) {
	w := newWorld(t, files{"envs/qa/terragrunt.stack.hcl": ""})
	w.serve(byStage + "    except: [envs/shared]\n    pull_requests: {enabled: true}\n")
	w.says(w.next("app-qa", policy.Failed).Plain(), "envs/qa/terragrunt.stack.hcl is a Terragrunt stack", "Commit each unit")

	pull := w.openPull(mika, "Add roots", stageRoot("dev", "v1").with(stageRoot("-rf", "x")).with(stageRoot("shared", "x")))
	comment := w.commentReads(pull, "only once it is merged", "envs/dev would become the environment app-dev", `"envs/-rf" would be no environment`)
	w.omits(comment, "shared")
}
