// Package bot is plangate's face in Slack. It turns runs into messages and clicks into requests, and decides nothing.
package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const vouchTimeout = 5 * time.Second

// Bot speaks to one Slack workspace. It is the pipeline's Chat.
type Bot struct {
	pipeline      *pipeline.Pipeline
	store         *storage.Store
	log           *slog.Logger
	client        *slack.Client
	signingSecret string
	team          string
	enterprise    string

	methods sync.Map       // of *method, by name
	showing [64]sync.Mutex // by run, so that two jobs never post the same thing twice
	errands sync.WaitGroup
}

// New checks the bot's token, and learns which workspace it belongs to.
func New(ctx context.Context, p *pipeline.Pipeline, secrets *config.Secrets, log *slog.Logger) (*Bot, error) {
	b := &Bot{
		pipeline: p, store: p.Store, log: log, signingSecret: string(secrets.SlackSigningSecret),
		client: slack.New(string(secrets.SlackBotToken),
			slack.OptionAPIURL(string(p.Config.Slack.APIURL)), slack.OptionAppLevelToken(string(secrets.SlackAppToken))),
	}
	err := b.call(ctx, "auth.test", callTimeout, func(ctx context.Context) error {
		identity, err := b.client.AuthTestContext(ctx)
		if err == nil {
			b.team, b.enterprise = identity.TeamID, identity.EnterpriseID
		}
		return err
	})
	switch {
	case permanent(err):
		return nil, fmt.Errorf("PLANGATE_SLACK_BOT_TOKEN was refused: copy the Bot User OAuth Token from the app's OAuth & Permissions page (%w)", err)
	case err != nil:
		return nil, fmt.Errorf("cannot reach Slack at %s: %w", p.Config.Slack.APIURL, err)
	case b.team == "":
		return nil, errors.New("PLANGATE_SLACK_BOT_TOKEN belongs to no workspace: install the app in one")
	}
	return b, nil
}

// Wait returns when what was started on behalf of clicks has ended.
func (b *Bot) Wait() { b.errands.Wait() }

// Ours lets any workspace of an Enterprise Grid through, and leaves it to Vouch to see that they are in ours too.
func (b *Bot) Ours(team string) bool { return team == b.team || team != "" && b.enterprise != "" }

// Vouch asks Slack each time: the user in a payload says nothing of guests, and membership can end at any moment.
func (b *Bot) Vouch(ctx context.Context, id string) error {
	var user *slack.User
	err := b.callSoon(ctx, "users.info", vouchTimeout, func(ctx context.Context) (err error) {
		user, err = b.client.GetUserInfoContext(ctx, id)
		return err
	})
	switch {
	case refusedWith(err, "user_not_found", "user_not_visible"):
		return policy.Refusal("Slack does not show you as a member of this workspace, so you cannot act on a run.")
	case err != nil:
		return err
	case user.TeamID != b.team && (b.enterprise == "" || user.Enterprise.EnterpriseID != b.enterprise || !slices.Contains(user.Enterprise.Teams, b.team)):
		return policy.Refusal("Only members of this Slack workspace can act on a run, and you come from another one.")
	case user.IsRestricted || user.IsUltraRestricted:
		return policy.Refusal("Guests cannot act on a run. Ask a full member of this workspace.")
	case user.Deleted || user.IsBot || user.IsAppUser:
		return policy.Refusal("Only active people can act on a run: not bots, and not deactivated accounts.")
	default:
		return nil
	}
}
