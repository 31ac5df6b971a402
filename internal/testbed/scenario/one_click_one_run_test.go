package scenario

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// runsShell is a resource whose creation runs a shell command.
func runsShell(name, command string) string {
	return "resource \"terraform_data\" \"" + name + "\" {\n  provisioner \"local-exec\" {\n    command = <<-END\n      " + command + "\n    END\n  }\n}\n"
}

func TestSixteenClicksAtOnceApplyOnce(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"terraform/tally.tf": runsShell("tally", "echo terraform >> $HOST/tally"),
		"ansible/site.yml":   play("    - {name: Tally, ansible.builtin.shell: echo ansible >> $HOST/tally}\n"),
	}))
	w.serve(prodBoth)
	card := w.next("prod", policy.Waiting)

	var clicks errgroup.Group
	for i := range 16 {
		clicks.Go(func() error {
			return w.Slack.Click(w.patient(), stage.SlackID([]string{noor, sam}[i%2]), card.Message, "Approve")
		})
	}
	w.must(clicks.Wait())
	w.becomes(card, policy.Applied)

	var answers []fakeslack.Message
	w.must(w.Slack.Wait(w.patient(), func() bool {
		answers = append(w.Slack.Ephemerals(stage.SlackID(noor)), w.Slack.Ephemerals(stage.SlackID(sam))...)
		return len(answers) >= 15
	}))
	if n := strings.Count(wordsOf(answers), "so that did nothing."); n != 15 {
		t.Errorf("%d clicks were told that they did nothing, want 15", n)
	}
	if n := strings.Count(w.threadReads(card, "Applied."), " approved."); n != 1 {
		t.Errorf("the thread tells of %d approvals, want 1", n)
	}
	w.inState("prod", "app", "v1")
	w.onHost("tally", "terraform\nansible\n")
}

func TestAnOldCardsButtonsDoNothing(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodTerraform)
	applied := w.next("prod", policy.Waiting)
	w.apply(noor, applied)
	w.merge(mika, "Release v2", appAt("v2"))
	superseded := w.next("prod", policy.Waiting)
	w.merge(mika, "Release v3", appAt("v3"))
	live := w.next("prod", policy.Waiting)
	if buttons := w.becomes(superseded, policy.Superseded).Buttons(); len(buttons) > 0 {
		t.Errorf("the superseded card still has %v", buttons)
	}

	// A phone that was offline still shows both cards as they were.
	for _, old := range []stage.Card{applied, superseded} {
		w.refused(noor, old, "Approve", "this card is no longer live. Run 3 is the newest for prod.")
		w.refused(noor, old, "Discard", "this card is no longer live.")
	}
	w.inState("prod", "app", "v1")

	w.apply(sam, live)
	w.inState("prod", "app", "v3")
}

func TestAChangedPlanFileIsRefused(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	store := w.Server.Pipeline().Store

	// This plan is sound and fits the state, so Terraform itself would apply it.
	w.merge(mika, "Release something else", appAt("unseen"))
	var other bytes.Buffer
	_, err := store.Unseal(t.Context(), w.next("prod", policy.Waiting).Run, storage.PlanFile, func(plan io.Reader) error {
		_, err := other.ReadFrom(plan)
		return err
	})
	w.must(err)

	w.merge(mika, "Release v2", appAt("v2"))
	card := w.next("prod", policy.Waiting)
	_, err = store.Seal(t.Context(), card.Run, storage.PlanFile, func(plan io.Writer) error {
		_, err := other.WriteTo(plan)
		return err
	})
	w.must(err)
	w.click(noor, card, "Approve")
	card = w.becomes(card, policy.Failed)
	w.says(card.Plain(), "stopped by the gate", "no longer matches the digest that was approved", "Nothing was applied.")
	w.inState("prod", "app", "v1")

	w.click(noor, card, "Plan again")
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "app", "v2")
}
