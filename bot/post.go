package bot

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/storage"
)

// unsure is the hash of a message that may say either of two things.
const unsure = "unsure"

// place is where a message goes: a channel, and perhaps a thread in it.
type place struct{ channel, thread string }

func optionsOf(m view.Message) []slack.MsgOption {
	options := []slack.MsgOption{
		slack.MsgOptionText(m.Text, true), slack.MsgOptionBlocks(m.Blocks...), slack.MsgOptionParse(false),
		slack.MsgOptionDisableMarkdown(), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	}
	if m.Metadata != nil {
		options = append(options, slack.MsgOptionMetadata(*m.Metadata))
	}
	return options
}

func hashOf(m view.Message) string {
	text, _ := json.Marshal(m) // were this to fail, sending it would too
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// put makes the message of that name say m: it posts it, edits it, or finds that it already does.
// A message that someone deleted is posted again.
func (b *Bot) put(ctx context.Context, name string, where place, m view.Message) (post storage.Post, created bool, err error) {
	m.Blocks = marked(m.Blocks, name)
	post, err = b.store.Post(ctx, name)
	if err != nil || post.Hash == hashOf(m) && !m.Resend {
		return post, false, err
	}
	if strings.HasPrefix(post.Hash, sending) {
		post, err = b.findSent(ctx, name, where, post)
		if err != nil {
			return post, false, err
		}
	}
	if post.TS != "" {
		err = shortening(m, func(m view.Message) error { return b.edit(ctx, post, m) })
	}
	if post.TS == "" || refusedWith(err, "message_not_found", "cant_update_message", "edit_window_closed") {
		err = shortening(m, func(m view.Message) (err error) {
			post, err = b.send(ctx, name, where, m)
			return err
		})
		created = true
	} else if err != nil { // the edit may have been made all the same
		post.Hash = unsure
		err = errors.Join(err, b.store.SavePost(context.WithoutCancel(ctx), name, post))
	}
	if err != nil {
		return post, false, err
	}
	post.Hash = hashOf(m)
	return post, created, b.store.SavePost(context.WithoutCancel(ctx), name, post)
}

// shortening sends ever shorter versions of a message, for as long as Slack refuses them as too long.
func shortening(m view.Message, send func(view.Message) error) (err error) {
	for version := range m.Versions() {
		err = send(version)
		if !refusedWith(err, "msg_too_long", "msg_blocks_too_long") {
			break
		}
	}
	return err
}

func (b *Bot) edit(ctx context.Context, post storage.Post, m view.Message) error {
	return b.call(ctx, "chat.update", callTimeout, func(ctx context.Context) error {
		_, _, _, err := b.client.UpdateMessageContext(ctx, post.Channel, post.TS, optionsOf(m)...)
		return err
	})
}

func (b *Bot) send(ctx context.Context, name string, where place, m view.Message) (post storage.Post, err error) {
	options := optionsOf(m)
	if where.thread != "" {
		options = append(options, slack.MsgOptionTS(where.thread))
	}
	var posted slack.Message
	ctx = context.WithoutCancel(ctx) // a shutdown waits to learn whether it was posted
	err = b.call(ctx, "chat.postMessage", callTimeout, func(calling context.Context) (err error) {
		if err := b.store.SavePost(ctx, name, intent(time.Now().Add(callTimeout))); err != nil {
			return err
		}
		post.Channel, post.TS, posted, err = b.client.PostMessageWithResponseContext(calling, where.channel, options...)
		if err == nil {
			post.Thread = where.thread
			return nil
		}
		known := intent(time.Now())
		if _, paused := pauseAsked(err); paused || permanent(err) {
			known = storage.Post{} // it was not posted
		}
		return errors.Join(err, b.store.SavePost(ctx, name, known))
	})
	switch {
	case err == nil && where.thread != "" && posted.Timestamp != "" && posted.ThreadTimestamp == "":
		b.withdraw(ctx, post)
		err = errors.Join(errThreadGone, b.store.SavePost(ctx, name, storage.Post{}))
	case err == nil && post.TS != "" && post.Channel != where.channel:
		err = b.store.SavePost(ctx, channelName(where.channel), post)
	case unreachable(err):
		err = fmt.Errorf("%w: check that %s exists, and invite the bot to it", err, where.channel)
	case err == nil && post.TS == "":
		err = errors.New("chat.postMessage: Slack's reply names no message")
	}
	return post, err
}

// errThreadGone is ours: Slack accepts a reply to a deleted message, and puts it in the channel.
var errThreadGone = errors.New("chat.postMessage: the thread's first message is gone")

// withdraw deletes a reply that has landed in the channel. One that stays does no harm.
func (b *Bot) withdraw(ctx context.Context, post storage.Post) {
	err := b.call(ctx, "chat.delete", callTimeout, func(ctx context.Context) error {
		_, _, err := b.client.DeleteMessageContext(ctx, post.Channel, post.TS)
		return err
	})
	if err != nil {
		b.log.Warn("cannot delete a reply that missed its thread", "error", err)
	}
}
