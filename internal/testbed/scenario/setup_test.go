package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// The commands are read from the page. The one thing added is where the stand-ins are.
func TestTheSetUpPageLeadsToAFirstApproval(t *testing.T) {
	w := newWorld(t, files{"terraform/main.tf": backend("prod") + resource("app", "v1")})
	page := w.readIfThere(filepath.Join(testtools.Root(), "docs", "setup.md"))
	steps := regexp.MustCompile(`(?m)^plangate (.*)$`).FindAllStringSubmatch(page, -1)
	home := map[string]string{"HOME": w.hostFile("")}
	typed := func(step int) *exec.Cmd {
		cmd := w.command(home, strings.Fields(steps[step][1])...)
		cmd.Args, cmd.Dir = cmd.Args[:len(cmd.Args)-2], w.Dir // less --config
		return cmd
	}
	says := func(cmd *exec.Cmd, status int, phrases ...string) {
		t.Helper()
		output, _ := cmd.CombinedOutput()
		t.Logf("$ %s\n%s", strings.Join(cmd.Args[1:], " "), output)
		if w.says(string(output), phrases...); cmd.ProcessState.ExitCode() != status {
			t.Fatalf("%s: %s, want status %d", cmd, cmd.ProcessState, status)
		}
	}
	const initialise, manifest, githubApp, doctor, serve = 0, 1, 2, 3, 4

	clone := filepath.Join(w.Dir, "infra")
	says(exec.Command("git", "clone", "--quiet", w.repo.Dir(), clone), 0)
	says(exec.Command("git", "-C", clone, "remote", "set-url", "origin", "https://github.com/acme/infra"), 0)
	says(typed(initialise), 0, "Wrote plangate.yaml", "root terraform", "Fill in:", "plangate manifest")
	draft := w.readIfThere(w.ConfigFile()) +
		fmt.Sprintf("listen: 127.0.0.1:0\nslack: {api_url: %q}\ngithub: {api_url: %q}\n", w.Slack.APIURL(), w.GitHub.APIURL())
	w.must(os.WriteFile(w.ConfigFile(), []byte(draft), 0o600))
	says(typed(manifest), 0, "socket_mode_enabled: true", "https://api.slack.com/apps?new_app=1")
	says(typed(githubApp), 0, `"contents": "read"`)
	says(typed(doctor), 1, "still a placeholder")

	w.must(os.WriteFile(w.ConfigFile(), []byte(strings.NewReplacer(
		string(config.PlaceholderSlackID)+"1", stage.SlackID(lee), string(config.PlaceholderSlackID)+"2", stage.SlackID(noor),
		string(config.PlaceholderLogin)+"1", lee, string(config.PlaceholderLogin)+"2", noor,
		string(config.PlaceholderChannel), stage.Channel, "admins: []", "admins: [noor]",
	).Replace(draft)), 0o600))
	says(typed(doctor), 0, "0 failed")

	w.launch(typed(serve))
	card, err := w.AwaitCard(w.patient(), stage.Card.Resting)
	w.must(err)
	card = w.becomes(card, policy.Waiting)
	w.refused(lee, card, "Approve", "second person")
	w.apply(noor, card)
	w.inState("prod", "app", "v1")
}
