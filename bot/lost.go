package bot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/storage"
)

// Posting has no idempotency key, so after a crash or a timeout a message may or may not be in the channel.
// The intent is stored first, each message carries its name, and the channel is searched before posting again.

const (
	sending = "sending until "
	// searchAgain is the pause between searches for a message that may be on its way still.
	searchAgain = 2 * time.Second
)

// intent stands for a message that may turn up at any time until then.
func intent(until time.Time) storage.Post {
	return storage.Post{Hash: fmt.Sprint(sending, until.Unix())}
}

// channelName is where the id behind a #name is remembered, since only posting takes a name.
func channelName(channel string) string { return "channel/" + channel }

func mark(name string) string { return fmt.Sprintf("plangate-%.8x", sha256.Sum256([]byte(name))) }

// marked names a message in the id of its first rich_text block, which Slack keeps whatever it does with metadata.
func marked(blocks []slack.Block, name string) []slack.Block {
	for _, block := range blocks {
		if text, ok := block.(*slack.RichTextBlock); ok {
			text.BlockID = mark(name)
			break
		}
	}
	return blocks
}

// findSent returns the message that an intent led to, or the zero Post if there is none.
// Without the history scope nobody can tell, and a second card is better than none.
func (b *Bot) findSent(ctx context.Context, name string, where place, intended storage.Post) (storage.Post, error) {
	channel := where.channel
	if strings.HasPrefix(channel, "#") {
		known, err := b.store.Post(ctx, channelName(channel))
		if err != nil || known.Channel == "" {
			return storage.Post{}, err
		}
		channel = known.Channel
	}
	until, _ := strconv.ParseInt(strings.TrimPrefix(intended.Hash, sending), 10, 64)
	onItsWay := time.Now().Unix() < until // its sender was killed, and Slack may be at work on it
	const skew = 300
	for cursor := ""; ; {
		messages, next, err := b.read(ctx, place{channel, where.thread}, fmt.Sprint(until-skew), cursor)
		if permanent(err) {
			b.log.Warn("cannot check whether a message was posted, so it may be posted twice", "error", err)
			return storage.Post{}, nil
		} else if err != nil {
			return storage.Post{}, err
		}
		for _, m := range messages {
			named := slices.ContainsFunc(m.Blocks.BlockSet, func(block slack.Block) bool { return block.ID() == mark(name) })
			if named && m.BotID == b.workspace.BotID {
				return storage.Post{Channel: channel, TS: m.Timestamp, Thread: where.thread}, nil
			}
		}
		cursor = next
		if cursor == "" && onItsWay {
			return storage.Post{}, storage.RetryAfter(searchAgain)
		} else if cursor == "" {
			return storage.Post{}, nil
		}
	}
}

// read returns one page of a channel or a thread, and the cursor of the next.
func (b *Bot) read(ctx context.Context, where place, oldest, cursor string) (messages []slack.Message, next string, err error) {
	const limit = 200
	if where.thread != "" {
		err = b.call(ctx, "conversations.replies", callTimeout, func(ctx context.Context) (err error) {
			messages, _, next, err = b.client.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
				ChannelID: where.channel, Timestamp: where.thread, Oldest: oldest, Cursor: cursor, Limit: limit,
			})
			return err
		})
		return messages, next, err
	}
	err = b.call(ctx, "conversations.history", callTimeout, func(ctx context.Context) error {
		page, err := b.client.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
			ChannelID: where.channel, Oldest: oldest, Cursor: cursor, Limit: limit,
		})
		if err == nil {
			messages = page.Messages
			next = page.ResponseMetaData.NextCursor
		}
		return err
	})
	return messages, next, err
}
