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

// Posting has no idempotency key, so after a crash or a timeout a card may or may not be in the channel.
// The intent is stored first, each message carries its name, and the channel is searched before posting again.

const sending = "sending since "

func intent() storage.Post { return storage.Post{Hash: fmt.Sprint(sending, time.Now().Unix())} }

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
	since, _ := strconv.ParseInt(strings.TrimPrefix(intended.Hash, sending), 10, 64)
	const skew = 300
	query := &slack.GetConversationHistoryParameters{ChannelID: channel, Oldest: fmt.Sprint(since - skew), Limit: 200}
	for {
		var page *slack.GetConversationHistoryResponse
		err := b.call(ctx, "conversations.history", callTimeout, func(ctx context.Context) (err error) {
			page, err = b.client.GetConversationHistoryContext(ctx, query)
			return err
		})
		if permanent(err) {
			b.log.Warn("cannot check whether a message was posted, so it may be posted twice", "error", err)
			return storage.Post{}, nil
		} else if err != nil {
			return storage.Post{}, err
		}
		for _, m := range page.Messages {
			if m.BotID == b.workspace.BotID && slices.ContainsFunc(m.Blocks.BlockSet, func(block slack.Block) bool { return block.ID() == mark(name) }) {
				return storage.Post{Channel: channel, TS: m.Timestamp}, nil
			}
		}
		if query.Cursor = page.ResponseMetaData.NextCursor; query.Cursor == "" {
			return storage.Post{}, nil
		}
	}
}
