package bot

import (
	"log/slog"
	"testing"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/policy"
)

var mika = policy.Requester{Channel: "C1", Slack: "U1"}

func botInWorkspace(t *testing.T) (*Bot, *fakeslack.Server) {
	t.Helper()
	workspace, err := fakeslack.Start(fakeslack.Options{
		Users: []fakeslack.User{{ID: mika.Slack, Name: "mika"}}, Channels: []fakeslack.Channel{{ID: mika.Channel, Name: "open"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(workspace.Close)
	settings := config.Slack{Mode: config.HTTPMode, APIURL: config.BaseURL(workspace.APIURL())}
	b, err := New(t.Context(), settings, &config.Secrets{SlackBotToken: fakeslack.BotToken}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return b, workspace
}

func TestAnAnswerIsKeptForLaterWhileTheWorkspaceMigrates(t *testing.T) {
	b, workspace := botInWorkspace(t)
	for code, retried := range map[string]bool{
		"org_login_required": true, "team_added_to_org": true, "migration_in_progress": true, "user_not_in_channel": false,
	} {
		workspace.Fail("chat.postEphemeral", code, 1)
		if err := b.whisper(t.Context(), mika, view.Answer("no")); (err != nil) != retried {
			t.Errorf("after %s the job ends with %v", code, err)
		}
	}
}
