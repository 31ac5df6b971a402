package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// stampsHost writes to the host in every preview.
func stampsHost(content string) string {
	return writes("stamp", content) + "      check_mode: false\n"
}

func TestNewPreviewCodeWaitsForAcceptOrAReview(t *testing.T) {
	w := newWorld(t, sample)
	w.adoptSample(prodBothNoRecheck + "    pull_requests: {enabled: true}\n")
	playbook := func(motd, stamp string) files {
		return files{"ansible/site.yml": play(writes("motd", motd) + stampsHost(stamp))}
	}

	// The review is of a head that is not the final one.
	pull := w.openPull(mika, "Stamp the hosts", playbook("hello", "reviewed"))
	w.must(pull.Review(noor, fakegithub.Approved))
	_, err := pull.Push(mika, w.change("Reword", playbook("hello", "first")))
	w.must(err)
	w.commentReads(pull, policy.Short(pull.Head()), "The preview was skipped", "ansible/site.yml:6")
	_, err = pull.Merge()
	w.must(err)
	card := w.next("prod", policy.Held)
	w.says(card.Plain(), "New code would run during the preview", "ansible/site.yml:6", "check_mode: false")
	w.refused(mika, card, "Accept", "second person")
	w.onHost("web1-stamp", "")

	// Noor's ordinary change to the same file leaves her a second person to Mika's code.
	w.merge(noor, "Greet", playbook("hi", "first"))
	card = w.next("prod", policy.Held)
	w.onHost("web1-stamp", "")
	w.click(noor, card, "Accept", "It only stamps")
	card = w.becomes(card, policy.Waiting)
	w.onHost("web1-stamp", "first")
	w.apply(sam, card)

	pull = w.openPull(mika, "Stamp anew", playbook("hey", "second"))
	w.must(pull.Review(noor, fakegithub.Approved))
	w.must(pull.Review(noor, fakegithub.Commented))
	_, err = pull.Merge()
	w.must(err)
	w.says(w.next("prod", policy.Waiting).Plain(), "new preview code reviewed by noor")
	w.onHost("web1-stamp", "second")
}

func TestARemoteModuleIsJudgedByWhatItContains(t *testing.T) {
	w := newWorld(t, sample)
	w.adoptSample(prodTerraform)
	remote := func(name, text string) files {
		dir := filepath.Join(w.Dir, "remote", name)
		w.must(os.MkdirAll(dir, 0o750))
		w.must(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(text), 0o600))
		w.runOnHost("tar", "-C", dir, "-czf", dir+".tar.gz", "main.tf")
		return files{"terraform/module.tf": fmt.Sprintf("module \"remote\" {\n  source = %q\n}\n", "file::"+dir+".tar.gz")}
	}

	w.merge(mika, "Use a module", remote("v1", resource("queue", "v1")))
	w.apply(noor, w.next("prod", policy.Waiting))

	// The provider of terraform_remote_state is built in, so nothing has to be fetched for this.
	const runs = "provider \"terraform\" {\n  alias = \"cluster\"\n  exec {\n    command = \"login\"\n  }\n}\n"
	w.merge(mika, "Update the module", remote("v2", resource("queue", "v2")+runs))
	card := w.next("prod", policy.Held)
	w.says(card.Plain(), "main.tf:", "(downloaded)", `command = "login"`)
	w.refused(mika, card, "Accept", "second person")
	w.inState("prod", "queue", "v1")
}

func TestAPreviewThatWritesWaitsForTheFreezeToEnd(t *testing.T) {
	w := newWorld(t, sample.with(files{"ansible/site.yml": play(writes("motd", "hello") + stampsHost("stamped"))}))
	w.deploy("  prod: {approvers: [mika, noor, sam], ansible: {dir: ansible, inventory: hosts.ini, recheck: false}}\n")
	w.must(os.Remove(w.hostFile("web1-stamp")))
	w.says(w.slash(mika, "freeze prod incident 42"), "prod is frozen")

	w.slash(noor, "drift prod")
	w.must(w.Slack.Wait(w.patient(), func() bool { return strings.Contains(w.transcript(), "the check waits for the freeze to end") }))
	w.merge(mika, "Greet", files{"ansible/site.yml": play(writes("motd", "hi") + stampsHost("stamped"))})
	card, err := w.AwaitCard(w.patient(), func(c stage.Card) bool { return strings.Contains(c.Plain(), "The preview waits for the freeze") })
	w.must(err)
	w.says(card.Plain(), "Write stamp", "incident 42")
	w.onHost("web1-stamp", "")

	w.says(w.slash(sam, "unfreeze prod"), "prod is unfrozen")
	w.omits(w.becomes(card, policy.Waiting).Plain(), "waits for the freeze")
	w.onHost("web1-stamp", "stamped")
}
