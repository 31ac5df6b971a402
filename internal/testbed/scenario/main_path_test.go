package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestMainPathOnTerraformWithSocketModePollingAndAToken(t *testing.T) {
	w := newWorld(t, sample)
	w.serve(prodBoth)
	mainPath(w)
}

func TestMainPathOnOpenTofuWithHTTPWebhooksAndAnApp(t *testing.T) {
	w := newWorld(t, sample)
	testtools.Program(t, "tofu")
	delete(w.Environ, "PLANGATE_GITHUB_TOKEN")
	w.Environ["PLANGATE_GITHUB_APP_KEY"] = string(w.GitHub.AppKey())
	w.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"] = fakegithub.WebhookSecret
	w.serveWith(stage.Settings{
		Environments: strings.Replace(prodBoth, "{dir: terraform}", "{dir: terraform, binary: tofu}", 1),
		Slack:        "mode: http",
		GitHub:       fmt.Sprint("poll: 1h, app_id: ", fakegithub.AppID),
	})
	mainPath(w)
	w.says(w.readIfThere(w.stateFile("prod")), `"serial":`, `"terraform_version":"1.`)
}

func mainPath(w *world) {
	w.GitHub.SetLag(1)
	w.apply(noor, w.next("prod", policy.Waiting))

	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2"), "ansible/site.yml": play(writes("motd", "welcome"))})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "prod · waiting for approval", "#1 Release v2 (mika)", "+0 ~1 -0", "terraform_data.app", "Write motd (web1)")
	if want := []string{stage.SlackID(noor), stage.SlackID(sam)}; !slices.Equal(card.Pings(), want) {
		w.t.Errorf("the card mentions %v, want %v", card.Pings(), want)
	}
	if want := []string{"Approve", "Discard"}; !slices.Equal(card.Buttons(), want) {
		w.t.Errorf("the card has %v, want %v", card.Buttons(), want)
	}
	w.refused(mika, card, "Approve", "You are an author of this change, so it needs a second person. Ask noor or sam.")
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "hello")

	w.restart()
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
	w.onHost("web1-motd", "welcome")
	w.threadReads(card, `"v1" -> "v2"`, "noor approved.", "Apply complete!", "Applied.", "1 predicted, 0 announced as blind, 0 not shown")
	if cards := w.Cards(); len(cards) != 2 {
		w.t.Errorf("there are %d cards for two runs", len(cards))
	}
}
