package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
)

// examination is one look at the workspace. Once Slack is lost, it asks nothing more.
type examination struct {
	checkup.Lines
	bot  *Bot
	lost bool
}

// Diagnose checks the tokens, scopes, channels and people. It connects no socket, which would take clicks
// from a running bot, and posts nothing that a person can see.
func Diagnose(ctx context.Context, c *config.Config, secrets *config.Secrets) checkup.Lines {
	e := &examination{}
	if !e.signIn(ctx, c.Slack, secrets) {
		e.About(checkup.Slack, "").Skip("scopes, channels and people in Slack: not checked until the bot can sign in")
		return e.Lines
	}
	e.checkScopes()
	e.checkDelivery(ctx, c.Slack.Mode, secrets)
	for _, channel := range channelsOf(c) {
		e.checkChannel(ctx, channel)
	}
	for _, group := range slices.DeleteFunc(c.Teams(), policy.Team.OnGitHub) {
		e.checkGroup(ctx, group, c.People)
	}
	for _, person := range c.People {
		if !config.IsPlaceholder(person.Slack) {
			e.checkPerson(ctx, person)
		}
	}
	return e.Lines
}

func (e *examination) signIn(ctx context.Context, c config.Slack, secrets *config.Secrets) bool {
	if secrets.SlackBotToken == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, checkup.Patience)
	defer cancel()
	c.Mode = config.HTTPMode // so that the app-level token gets a line of its own
	note := e.About(checkup.Slack, "")
	var err error
	e.bot, err = New(ctx, c, secrets, slog.New(slog.DiscardHandler))
	switch {
	case err != nil:
		note.Fail("%v", err)
	case e.bot.unreachable != nil:
		note.Fail("%v: check slack.api_url, the network and any proxy", e.bot.unreachable)
	case e.bot.workspace.BotID == "":
		note.Fail("PLANGATE_SLACK_BOT_TOKEN is a person's token: copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page")
	default:
		note.Pass("signed in as @%s, in the workspace %s", e.bot.workspace.User, e.bot.workspace.Team)
		return true
	}
	return false
}

func (e *examination) checkScopes() {
	const fix = "add it under the app's OAuth & Permissions, and reinstall the app"
	note := e.About(checkup.Slack, "")
	header := e.bot.workspace.Header.Values("X-OAuth-Scopes")
	if header == nil {
		note.Skip("scopes: not checked, as Slack did not list them; compare the app's with `plangate manifest`")
		return
	}
	granted := strings.Fields(strings.ReplaceAll(header[0], ",", " "))
	before := len(e.Lines)
	for _, s := range scopes {
		i := slices.Index(granted, s.Name)
		switch {
		case i >= 0:
			granted = slices.Delete(granted, i, i+1)
		case s.Name == groupsScope: // missed only where a group is checked
		case s.Optional:
			note.Warn("the bot lacks the scope %s, which it uses %s: %s", s.Name, s.Use, fix)
		default:
			note.Fail("the bot lacks the scope %s, which it needs %s: %s", s.Name, s.Use, fix)
		}
	}
	if len(e.Lines) == before {
		note.Pass("the bot has every scope that it uses")
	}
	if len(granted) > 0 {
		note.Warn("the bot never uses %s: keep only the scopes in `plangate manifest`", strings.Join(granted, ", "))
	}
}

func (e *examination) checkDelivery(ctx context.Context, mode config.SlackMode, secrets *config.Secrets) {
	note := e.About(checkup.Slack, "")
	if mode == config.HTTPMode {
		note.Skip("the signing secret and the request URLs: not checked, as only Slack can try them; start the bot and type /plangate help, " +
			"then verify the Request URL under the app's Event Subscriptions")
		return
	}
	if !strings.HasPrefix(string(secrets.SlackAppToken), "xapp-") {
		note.Skip("Socket Mode: not checked without an app-level token")
		return
	}
	// This only asks for an address. Clicks go to those who connect to one.
	err := e.ask(ctx, "apps.connections.open", func(ctx context.Context) error {
		_, _, err := e.bot.client.StartSocketModeContext(ctx)
		return err
	})
	switch {
	case err == nil:
		note.Pass("the app-level token can open Socket Mode")
	case permanent(err):
		note.Fail("%v", appTokenRefused(err))
	default:
		note.Skip("Socket Mode: %s", whyUnchecked(err))
	}
}

func channelsOf(c *config.Config) (channels []config.Channel) {
	for _, env := range c.Environments {
		channels = append(channels, env.Channel, cmp.Or(env.Drift.Channel, env.Channel))
	}
	for _, t := range c.Templates {
		if channel := c.ChannelOf(t); channel != "" {
			channels = append(channels, channel)
		}
	}
	slices.Sort(channels)
	return slices.DeleteFunc(slices.Compact(channels), config.IsPlaceholder)
}

func (e *examination) checkChannel(ctx context.Context, channel config.Channel) {
	note := e.About(checkup.Channels, string(channel))
	invite := "/invite @" + e.bot.workspace.User
	err := e.enter(ctx, string(channel))
	switch {
	case err == nil:
		note.Pass("the bot is a member")
	case refusedWith(err, "not_in_channel", "user_not_in_channel"):
		note.Fail("the bot is not a member: type %s there", invite)
	case refusedWith(err, "channel_not_found"):
		note.Fail("Slack shows the bot no such channel: if it is private, type %s there; otherwise copy its id from its details", invite)
	case refusedWith(err, "is_archived"):
		note.Fail("it is archived: unarchive it, or name another")
	case refusedWith(err, "restricted_action"):
		note.Fail("the bot may not post there: allow it in the channel's posting permissions")
	default:
		note.Skip("%s", whyUnchecked(err))
	}
}

// enter does what only a member can, so that the app needs no scope for listing channels.
func (e *examination) enter(ctx context.Context, channel string) error {
	if !strings.HasPrefix(channel, "#") {
		err := e.ask(ctx, "conversations.history", func(ctx context.Context) error {
			_, err := e.bot.client.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
				ChannelID: channel, Oldest: fmt.Sprint(time.Now().Unix()), Limit: 1,
			})
			return err
		})
		if !refusedWith(err, "missing_scope") {
			return err
		}
	}
	// Only posting takes a name, and only the bot itself is shown this.
	return e.ask(ctx, "chat.postEphemeral", func(ctx context.Context) error {
		_, err := e.bot.client.PostEphemeralContext(ctx, channel, e.bot.workspace.UserID, slack.MsgOptionText("plangate doctor", true))
		return err
	})
}

func (e *examination) checkPerson(ctx context.Context, person config.Person) {
	note := e.About(checkup.People, string(person.GitHub[0]))
	id := string(person.Slack)
	var user *slack.User
	err := e.ask(ctx, "users.info", func(ctx context.Context) (err error) {
		user, err = e.bot.client.GetUserInfoContext(ctx, id)
		return err
	})
	if err == nil {
		err = e.bot.VerifyMember(ctx, id) // the verdict is the one that a click would get
	}
	_, refused := errors.AsType[policy.Refusal](err)
	switch {
	case err == nil:
		note.Pass("%s in Slack", nameOf(user))
	case refused:
		note.Fail("%s is %s, %s, whose clicks are refused: give the id of an active, full member, or remove the person", id, nameOf(user), flawOf(user))
	case refusedWith(err, "user_not_found", "user_not_visible"):
		note.Fail("Slack has no member %s here: use Copy member ID in their profile", id)
	default:
		note.Skip("in Slack: %s", whyUnchecked(err))
	}
}

func nameOf(user *slack.User) string {
	handle := "@" + cmp.Or(user.Profile.DisplayName, user.Name)
	if user.RealName == "" || "@"+user.RealName == handle {
		return handle
	}
	return fmt.Sprintf("%s (%s)", handle, user.RealName)
}

func flawOf(user *slack.User) string {
	switch {
	case user.Deleted:
		return "a deactivated account"
	case user.IsBot || user.IsAppUser:
		return "a bot"
	case user.IsRestricted || user.IsUltraRestricted:
		return "a guest"
	default:
		return "a member of another workspace"
	}
}

var errSlackLost = errors.New("not checked, as Slack stopped answering")

func (e *examination) ask(ctx context.Context, method string, request func(context.Context) error) error {
	if e.lost {
		return errSlackLost
	}
	var last error
	err := e.bot.callSoon(ctx, method, checkup.Patience, func(ctx context.Context) error {
		last = request(ctx)
		return last
	})
	// A rate limit is no fault of the set-up, and holds up only its own method.
	if _, limited := pauseAsked(last); last == nil || limited || permanent(last) {
		return err
	}
	e.lost = true
	e.About(checkup.Slack, "").Fail("Slack stopped answering (%v): check the network, and try again", err)
	return errSlackLost
}

func whyUnchecked(err error) string {
	switch {
	case errors.Is(err, errSlackLost):
		return err.Error()
	case refusedWith(err, "missing_scope"):
		return "not checked without the missing scope"
	default:
		return fmt.Sprintf("not checked (%v)", err)
	}
}
