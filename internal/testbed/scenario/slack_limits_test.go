package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// shout would ping everyone and Lee, and link elsewhere, if Slack were let to read it as markup.
const shout = "<!channel> @here <@U0LEE> <https://evil.example|click>"

// pingsOnly expects that nothing in Slack notifies anyone else, or links to where shout points.
func (w *world) pingsOnly(people ...string) {
	w.t.Helper()
	for _, m := range w.everyMessage() {
		for _, pinged := range m.Pings() {
			if !slices.ContainsFunc(people, func(name string) bool { return stage.SlackID(name) == pinged }) {
				w.t.Errorf("%s is pinged by:\n%s", pinged, m.Plain())
			}
		}
		w.omits(strings.Join(m.Links(), " "), "evil.example")
	}
}

// Terraform plans a count of this size far sooner than a for_each.
const nineHundredResources = `
resource "terraform_data" "loud" {
  for_each = toset([%q])
}
resource "terraform_data" "node" {
  count = 899
}
`

func TestNineHundredChangesAndMarkupInEveryName(t *testing.T) {
	w := newWorld(t, sample)
	w.merge(mika, "Title "+shout, files{
		"terraform/main.tf": fmt.Sprintf(nineHundredResources, shout),
		"ansible/site.yml":  play(strings.Replace(writes("motd", "hello"), "Write motd", fmt.Sprintf("%q", "Task "+shout), 1)),
	})
	w.serve(prodBoth)
	card := w.next("prod", policy.Waiting)

	w.says(card.Plain(), "+900 ~0 -0", "create 900 resources of type terraform_data", "Title "+shout, `terraform_data.loud["`+shout, "Task "+shout)
	if want := []string{"Approve", "Discard", "Approve for later"}; !slices.Equal(card.Buttons(), want) {
		t.Errorf("the card has %v, want %v", card.Buttons(), want)
	}
	thread := w.threadReads(card, "Plan: 900 to add", "Resources (900)")
	if n := strings.Count(thread, "create terraform_data."); n != 900 {
		t.Errorf("the thread lists %d of the 900 changes", n)
	}
	w.callsOn(card, noor, sam)
	w.pingsOnly(noor, sam)

	w.click(noor, card, "Discard")
	w.becomes(card, policy.Discarded)
	w.pingsOnly(noor, sam)
	if resources := w.state("prod").Resources; len(resources) > 0 {
		t.Errorf("the state has %d resources, though nothing was approved", len(resources))
	}
	w.onHost("web1-motd", "")
}

func TestMarkupInAReasonOrAnErrorPingsNobody(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	w.merge(mika, "Remove app", files{"terraform/main.tf": runsShell("fail", "echo '"+shout+"'; exit 1")})
	card := w.next("prod", policy.Waiting)

	w.click(noor, card, "Allow destroy", "prod", "Because "+shout)
	w.click(noor, w.reads(card, "noor allowed the destroy"), "Approve")
	w.says(w.becomes(card, policy.Failed).Plain(), "<!channel>")
	w.threadReads(card, "Reason: Because "+shout, "Something broke (Terraform)")
	w.pingsOnly(mika, noor, sam)
	w.inState("prod", "app", "")
}

// The stand-in fails the test if a method is called again before its Retry-After has passed.
func TestSlacksRateLimitsAreObeyedAndNothingIsLostOrDoubled(t *testing.T) {
	w := newWorld(t, sample)
	methods := []string{"chat.postMessage", "chat.update", "chat.postEphemeral", "users.info", "files.getUploadURLExternal"}
	for _, method := range methods {
		w.Slack.RateLimit(method, 1, time.Second)
	}
	w.serve(prodTerraform)
	card := w.next("prod", policy.Waiting)
	w.refused(lee, card, "Approve", needsASecondPerson)
	w.apply(noor, card)
	w.inState("prod", "app", "v1")

	once := []string{"Terraform's plan", "The preview in full", "noor approved.", "Log of the apply", "✅ Applied."}
	thread := w.threadReads(card, once...)
	for _, entry := range once {
		if n := strings.Count(thread, entry); n != 1 {
			t.Errorf("the thread has %q %d times", entry, n)
		}
	}
	if cards := w.Cards(); len(cards) != 1 {
		t.Errorf("there are %d cards for one run", len(cards))
	}
	for _, method := range methods {
		if n := w.Slack.Calls(method); n < 2 {
			t.Errorf("%s was called %d times, so never after its 429", method, n)
		}
	}
}
