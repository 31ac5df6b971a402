package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const verifyTimeout = 5 * time.Second

// Bot speaks to one Slack workspace. It is the pipeline's Chat.
type Bot struct {
	node          *pipeline.Node
	metrics       *metrics.Set
	store         *storage.Store
	log           *slog.Logger
	client        *slack.Client
	signingSecret string
	workspace     *slack.AuthTestResponse
	unreachable   error // why Slack could not be asked for it at the start

	methods    sync.Map // of *method, by name
	paced      sync.Map // by name: when a job that is paced last ran
	connection connection
	errands    sync.WaitGroup
}

// New checks the bot's tokens, and learns which workspace they belong to.
func New(ctx context.Context, c config.Slack, secrets *config.Secrets, log *slog.Logger) (*Bot, error) {
	b := &Bot{
		log: log, connection: connection{socket: c.Mode == config.SocketMode}, signingSecret: string(secrets.SlackSigningSecret),
		client: slack.New(string(secrets.SlackBotToken),
			slack.OptionAPIURL(string(c.APIURL)), slack.OptionAppLevelToken(string(secrets.SlackAppToken))),
	}
	err := b.callSoon(ctx, "auth.test", callTimeout, func(ctx context.Context) (err error) {
		b.workspace, err = b.client.AuthTestContext(ctx)
		return err
	})
	switch {
	case permanent(err):
		return nil, fmt.Errorf("PLANGATE_SLACK_BOT_TOKEN was refused: copy the Bot User OAuth Token from the app's OAuth & Permissions page (%w)", err)
	case err != nil:
		b.workspace = nil
		b.unreachable = fmt.Errorf("cannot reach Slack at %s: %w", c.APIURL, err)
		return b, nil
	case b.workspace.TeamID == "":
		return nil, errors.New("PLANGATE_SLACK_BOT_TOKEN belongs to no workspace: install the app in one")
	case c.Mode == config.SocketMode:
		return b, b.checkAppToken(ctx)
	default:
		return b, nil
	}
}

// Attach gives the bot the node that it speaks for. Call it once, before anything else.
// If Slack is down, the bot goes by the workspace that it last belonged to, so that applies need not wait.
func (b *Bot) Attach(ctx context.Context, node *pipeline.Node, set *metrics.Set) error {
	const fact = "slack_workspace"
	b.node = node
	b.store = node.Pipeline().Store
	b.metrics = set
	if b.unreachable == nil {
		text, _ := json.Marshal(b.workspace) // plain data
		return b.store.Update(ctx, func(tx *storage.Tx) error { return tx.SetFact(ctx, fact, string(text)) })
	}
	text, err := b.store.Fact(ctx, fact)
	if err != nil || text == "" {
		return errors.Join(b.unreachable, err)
	}
	b.log.Warn("starting without Slack", "error", b.unreachable)
	return json.Unmarshal([]byte(text), &b.workspace)
}

// errand does, after the acknowledgement, what is not worth storing: whoever asked can simply ask again.
func (b *Bot) errand(ctx context.Context, what string, do func(context.Context) error) {
	ctx = context.WithoutCancel(ctx)
	b.errands.Go(func() {
		if err := do(ctx); err != nil {
			b.log.Warn("cannot "+what, "error", err)
		}
	})
}

// Wait returns when the errands have ended.
func (b *Bot) Wait() { b.errands.Wait() }

// IsOurTeam lets any workspace of an Enterprise Grid through, and leaves it to VerifyMember to see that they are in ours too.
func (b *Bot) IsOurTeam(team string) bool {
	return team == b.workspace.TeamID || team != "" && b.workspace.EnterpriseID != ""
}

// VerifyMember asks Slack each time: the user in a payload says nothing of guests, and membership can end at any moment.
func (b *Bot) VerifyMember(ctx context.Context, id string) error {
	var user *slack.User
	err := b.callSoon(ctx, "users.info", verifyTimeout, func(ctx context.Context) (err error) {
		user, err = b.client.GetUserInfoContext(ctx, id)
		return err
	})
	ours := b.workspace
	switch {
	case refusedWith(err, "user_not_found", "user_not_visible"):
		return policy.Refusal("Slack does not show you as a member of this workspace, so you cannot act on a run.")
	case err != nil:
		return err
	case user.TeamID != ours.TeamID && (user.Enterprise.EnterpriseID != ours.EnterpriseID || !slices.Contains(user.Enterprise.Teams, ours.TeamID)):
		return policy.Refusal("Only members of this Slack workspace can act on a run, and you come from another one.")
	case user.IsRestricted || user.IsUltraRestricted:
		return policy.Refusal("Guests cannot act on a run. Ask a full member of this workspace.")
	case user.Deleted || user.IsBot || user.IsAppUser:
		return policy.Refusal("Only active people can act on a run: not bots, and not deactivated accounts.")
	default:
		return nil
	}
}
