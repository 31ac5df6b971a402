package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// delivery is a message that stands in a channel by itself: a card, a drift report or an announcement.
type delivery struct {
	name    string
	what    string // in words
	env     string
	channel string // where it belongs under the configuration in force
	thread  string // the merge's, for a card that stands in one
	message view.Message

	live   bool // people may act on it, so it follows a change of channel at once
	newest bool // it follows only if it can no longer be reached. Any other is then left behind
	// then, unless nil, adds what goes with the message once that is in place.
	then func(post storage.Post, created bool) error
}

// deliver puts the message in place, and keeps a stall on record for as long as it cannot.
func (b *Bot) deliver(ctx context.Context, d delivery) error {
	err := b.stayOrMove(ctx, d)
	if err == nil {
		return b.store.EndStall(ctx, d.name)
	}
	if _, paused := errors.AsType[storage.RetryAfter](err); paused || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	why := "Slack does not answer, and the log says more." // the error may quote an address that lets anyone upload
	if refusal, refused := errors.AsType[slack.SlackErrorResponse](err); refused {
		why = "Slack says " + refusal.Err + "."
	}
	if unreachable(err) {
		why += " Unarchive the channel, invite the bot, or change `channel`."
	}
	return errors.Join(err, b.store.NoteStall(context.WithoutCancel(ctx), d.name, policy.Stall{
		Env: d.env, Kind: policy.MessageUnsent, Since: b.node.Pipeline().Now(),
		Text: fmt.Sprintf("%s cannot be shown in %s. %s", d.what, d.channel, why),
	}))
}

// unreachable reports a channel that is archived or gone, or that the bot is not in.
func unreachable(err error) bool {
	return refusedWith(err, "not_in_channel", "channel_not_found", "is_archived", "is_inactive")
}

func (b *Bot) stayOrMove(ctx context.Context, d delivery) error {
	old, oldErr := b.store.Post(ctx, d.name)
	begun, begunErr := b.store.Post(ctx, successorName(d.name, old))
	named, namedErr := b.store.Post(ctx, channelName(d.channel))
	if err := errors.Join(oldErr, begunErr, namedErr); err != nil {
		return err
	}
	away := old.TS != "" && (old.Channel != cmp.Or(named.Channel, d.channel) || old.Thread != d.thread)
	if away && d.live || begun.Hash != "" {
		err := b.move(ctx, d, old)
		if unreachable(err) { // meanwhile it stays true where it is
			return errors.Join(err, b.stay(ctx, d))
		}
		return err
	}
	err := b.stay(ctx, d)
	switch {
	case old.TS == "" || !unreachable(err):
		return err
	case d.newest && (away || strings.HasPrefix(d.channel, "#")): // a name may have passed to a new channel
		return b.move(ctx, d, old)
	case away:
		return nil
	default:
		return err
	}
}

func (b *Bot) stay(ctx context.Context, d delivery) error {
	post, created, err := b.put(ctx, d.name, place{d.channel, d.thread}, d.message)
	if err != nil || d.then == nil {
		return err
	}
	return d.then(post, created)
}

// successorName is what a message is first posted under when it moves, so that a failure loses neither of the two.
func successorName(name string, old storage.Post) string { return name + "/after/" + old.TS }

// move posts the message anew, and has the old one point to it if that can still be edited.
func (b *Bot) move(ctx context.Context, d delivery, old storage.Post) error {
	post, _, err := b.put(ctx, successorName(d.name, old), place{d.channel, d.thread}, d.message)
	if err != nil {
		return err
	}
	signpost := view.Moved(d.env, d.what, b.address(post))
	if err := b.edit(ctx, old, signpost); err != nil && !permanent(err) {
		return err
	}
	if err := b.store.SavePost(context.WithoutCancel(ctx), d.name, post); err != nil || d.then == nil {
		return err
	}
	return d.then(post, true)
}

// channelOf returns an environment's channel or, if it is no longer configured, the one on record.
func (b *Bot) channelOf(env, recorded string) string {
	if configured := b.node.Pipeline().Config.Environments[env]; configured != nil {
		return string(configured.Channel)
	}
	return recorded
}
