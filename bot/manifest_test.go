package bot

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/slack-go/slack"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/policy"
)

func manifestScopes(t *testing.T) []string {
	t.Helper()
	text := Manifest("")
	var app slack.Manifest
	if err := yaml.UnmarshalWithOptions([]byte(text), &app, yaml.Strict()); err != nil {
		t.Fatal(err)
	}
	return app.OAuthConfig.Scopes.Bot
}

// This makes every scenario a proof that the manifest's scopes suffice.
func TestTheStandInGrantsOnlyTheManifestsScopes(t *testing.T) {
	if got := manifestScopes(t); !slices.Equal(got, fakeslack.AppScopes) {
		t.Errorf("the manifest asks for %q, and the stand-in grants %q", got, fakeslack.AppScopes)
	}
}

func TestEachScopeOfTheManifestIsNeeded(t *testing.T) {
	ctx := t.Context()
	workspace, err := fakeslack.Start(fakeslack.Options{
		Users:    []fakeslack.User{{ID: "U1", Name: "mika"}},
		Channels: []fakeslack.Channel{{ID: "C1", Name: "open"}, {ID: "C2", Name: "closed", Private: true}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer workspace.Close()
	var log strings.Builder
	settings := config.Slack{Mode: config.HTTPMode, APIURL: config.BaseURL(workspace.APIURL())}
	b, err := New(ctx, settings, &config.Secrets{SlackBotToken: fakeslack.BotToken}, slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	search := func(channel string) error {
		_, _, err := b.read(ctx, place{channel: channel}, "0", "")
		return err
	}
	gone, cancel := context.WithCancel(ctx) // nothing listens for the command, so it is not waited for
	cancel()
	uses := map[string]func() error{
		"chat:write": func() error {
			return b.whisper(ctx, policy.Requester{Channel: "C1", Slack: "U1"}, view.Answer("no"))
		},
		"commands": func() error { return workspace.Command(gone, "U1", "C1", "help") },
		"files:write": func() error {
			return b.upload(ctx, 1, place{channel: "C1"}, view.Entry{Name: "plan.txt", Text: "plan"})
		},
		groupsScope: func() error {
			_, err := b.GroupMembers(ctx, "S01AAAAAAAA")
			return err
		},
		"users:read":       func() error { return b.VerifyMember(ctx, "U1") },
		"channels:history": func() error { return search("C1") },
		"groups:history":   func() error { return search("C2") },
	}
	all := manifestScopes(t)
	for i, name := range all {
		if uses[name] == nil {
			t.Fatalf("nothing is known to need %s", name)
		}
		refused := func(granted []string) bool {
			workspace.Grant(granted...)
			log.Reset()
			err := uses[name]()
			return err != nil && strings.Contains(err.Error(), "missing_scope") || strings.Contains(log.String(), "missing_scope")
		}
		if refused([]string{name}) {
			t.Errorf("%s is not enough for its call", name)
		}
		if !refused(slices.Concat(all[:i], all[i+1:])) {
			t.Errorf("the bot does without %s", name)
		}
	}
}
