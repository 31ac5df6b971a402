package scenario

import (
	"encoding/json"
	"fmt"
	"os/exec"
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
	mainPath(w, "terraform", "Terraform")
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
	mainPath(w, "tofu", "OpenTofu")
}

// versionOf is the version that an engine writes into a state.
func (w *world) versionOf(program string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.patient(), testtools.Program(w.t, program), "version", "-json")
	cmd.Env = []string{"HOME=" + w.Dir, "CHECKPOINT_DISABLE=1"}
	printed, err := cmd.Output()
	w.must(err)
	var answer struct {
		Version string `json:"terraform_version"`
	}
	w.must(json.Unmarshal(printed, &answer))
	return answer.Version
}

// mainPath expects the program to plan and apply. The engine is what it calls itself in a plan.
func mainPath(w *world, program, engine string) {
	w.GitHub.SetLag(1)
	w.apply(noor, w.next("prod", policy.Waiting))

	w.merge(mika, "Release v2", files{"terraform/main.tf": resource("app", "v2"), "ansible/site.yml": play(writes("motd", "welcome"))})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "prod · waiting for approval", "#1 Release v2 (mika)", "+0 ~1 -0", "terraform_data.app", "Write motd (web1)")
	if want := []string{stage.SlackID(noor), stage.SlackID(sam)}; !slices.Equal(card.Pings(), want) {
		w.t.Errorf("the card mentions %v, want %v", card.Pings(), want)
	}
	if want := []string{"Approve", "Discard", "Approve for later"}; !slices.Equal(card.Buttons(), want) {
		w.t.Errorf("the card has %v, want %v", card.Buttons(), want)
	}
	w.refused(mika, card, "Approve", "You are an author of this change, so it needs a second person. Ask noor or sam.")
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "hello")

	w.restart()
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
	w.onHost("web1-motd", "welcome")
	w.threadReads(card, `"v1" -> "v2"`, "noor approved.", "Apply complete!", "Applied.", "1 task as predicted, and nothing else")
	w.says(w.threadReads(card, "Applied."), engine+" will perform the following actions")
	if got, want := w.state("prod").Version, w.versionOf(program); got != want {
		w.t.Errorf("the state was written by version %q, but %s is %q", got, program, want)
	}
	if cards := w.Cards(); len(cards) != 2 {
		w.t.Errorf("there are %d cards for two runs", len(cards))
	}
}
