package fakeslack_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
)

func TestTokens(t *testing.T) {
	w := start(t)
	me, err := w.api.AuthTest()
	w.ok(err)
	w.equal([]string{me.TeamID, me.BotID}, []string{fakeslack.TeamID, fakeslack.BotID})
	for token, want := range map[string]string{"": "not_authed", "xoxb-other": "invalid_auth", fakeslack.AppToken: "not_allowed_token_type"} {
		_, err := slack.New(token, slack.OptionAPIURL(w.APIURL())).AuthTest()
		w.refused(err, want)
	}
	swapped := slack.New("", slack.OptionAPIURL(w.APIURL()), slack.OptionAppLevelToken(fakeslack.BotToken))
	_, _, err = swapped.StartSocketModeContext(w.ctx)
	w.refused(err, "not_allowed_token_type")
}

func TestScopes(t *testing.T) {
	w := start(t)
	w.Grant("commands", "users:read")
	me, err := w.api.AuthTest()
	w.ok(err)
	w.equal(me.Header.Get("X-OAuth-Scopes"), "commands,users:read")

	response, err := http.PostForm(w.APIURL()+"chat.postMessage", url.Values{"token": {fakeslack.BotToken}, "channel": {infra}, "text": {"hello"}})
	w.ok(err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	w.ok(err)
	w.equal(string(reply), `{"ok":false,"error":"missing_scope","needed":"chat:write","provided":"commands,users:read"}`+"\n")
	w.equal(len(w.Messages(infra)), 0)
}

func TestUnknownMethod(t *testing.T) {
	w := start(t)
	_, err := w.api.GetEmoji()
	w.violated(err, "unknown_method")
}

func TestUsers(t *testing.T) {
	w := start(t)
	w.UpdateUser(fakeslack.User{ID: mika, Name: "mika", SingleChannelGuest: true, Deleted: true})
	u, err := w.api.GetUserInfo(mika)
	w.ok(err)
	w.equal([]any{u.TeamID, u.IsRestricted, u.IsUltraRestricted, u.Deleted, u.IsBot}, []any{fakeslack.TeamID, true, true, true, false})
	u, err = w.api.GetUserInfo(outsider)
	w.ok(err)
	w.equal([]any{u.TeamID, u.IsStranger}, []any{"T9", false})
	_, err = w.api.GetUserInfo("U404")
	w.refused(err, "user_not_found")
}

func TestChannels(t *testing.T) {
	w := start(t)
	id, ts, err := w.api.PostMessage("#infra", text("hello"))
	w.ok(err)
	w.equal(id, infra)
	link, err := w.api.GetPermalink(&slack.PermalinkParameters{Channel: id, Ts: ts})
	w.ok(err)
	w.equal(strings.HasSuffix(link, "/archives/C1/p"+strings.ReplaceAll(ts, ".", "")), true)

	w.refused(w.update("#infra", ts, text("edit")), "channel_not_found")
	_, err = w.api.PostEphemeral("#infra", mika, text("psst"))
	w.ok(err)
	w.refused(w.tryPost("#nowhere", text("hello")), "channel_not_found")
	w.RemoveBot(infra)
	w.refused(w.tryPost(infra, text("hello")), "not_in_channel")
}

func TestThreads(t *testing.T) {
	w := start(t)
	parent := w.post(text("card"))
	w.ok(w.tryPost(infra, text("quiet"), slack.MsgOptionTS(parent.TS)))
	w.ok(w.tryPost(infra, text("loud"), slack.MsgOptionTS(parent.TS), slack.MsgOptionBroadcast()))
	_, err := w.api.PostEphemeral(infra, mika, text("psst"), slack.MsgOptionTS(parent.TS))
	w.ok(err)

	w.equal(plains(w.Messages(infra)), []string{"card", "loud"})
	w.equal(plains(w.Thread(infra, parent.TS)), []string{"quiet", "loud"})
	w.equal(plains(w.Ephemerals(mika)), []string{"psst"})
	w.equal(len(w.Ephemerals(outsider)), 0)
	replies, _, _, err := w.api.GetConversationReplies(&slack.GetConversationRepliesParameters{ChannelID: infra, Timestamp: parent.TS})
	w.ok(err)
	w.equal(len(replies), 3)
	w.violated(w.tryPost(infra, text("nested"), slack.MsgOptionTS(replies[1].Timestamp)), "cannot_reply_to_message")
}

func plains(messages []fakeslack.Message) []string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, m.Plain())
	}
	return texts
}

func TestEdits(t *testing.T) {
	w := start(t)
	card := w.post(slack.MsgOptionBlocks(buttons("1")))
	w.ok(w.update(infra, card.TS, text(strings.Repeat("é", 2000))))
	now := w.Messages(infra)[0]
	w.equal([]int{now.Edits, len(now.Buttons()), len(card.Buttons())}, []int{1, 0, 1})
	w.violated(w.update(infra, card.TS, text(strings.Repeat("é", 2000)+"!")), "msg_too_long")

	w.ok(w.update(infra, card.TS, slack.MsgOptionBlocks(richText("rich"))))
	w.violated(w.update(infra, card.TS, slack.MsgOptionBlocks(buttons("1"))), "block_mismatch")
	w.equal(plains(w.Messages(infra)), []string{"rich"})

	w.DeleteMessage(infra, card.TS)
	w.refused(w.update(infra, card.TS, text("gone")), "message_not_found")
}

func TestInvalidContentIsNotPosted(t *testing.T) {
	w := start(t)
	w.violated(w.tryPost(infra), "no_text")
	w.violated(w.tryPost(infra, text(strings.Repeat("x", 40_001))), "msg_too_long")
	w.violated(w.tryPost(infra, slack.MsgOptionBlocks(buttons("1"), buttons("2"))), "invalid_blocks")
	w.violated(w.tryPost(infra, slack.MsgOptionBlocks(richText(strings.Repeat("x", 12_001)))), "msg_blocks_too_long")
	w.violated(w.tryPost(infra, text("x"), slack.MsgOptionMetadata(slack.SlackMetadata{})), "invalid_metadata_format")
	w.equal(len(w.Messages(infra)), 0)
}

func TestFallbackTextPingsAndLinks(t *testing.T) {
	w := start(t)
	m := w.post(text("<@U1> @here https://example.com"), slack.MsgOptionBlocks(richText("<!channel>")))
	w.equal(m.Plain(), "<!channel>")
	w.equal(m.Pings(), []string{mika})
	w.equal(m.Links(), []string{"https://example.com"})
	m = w.post(text("@here https://example.com"), slack.MsgOptionLinkNames(true), slack.MsgOptionParse(false))
	w.equal(m.Pings(), []string{"here"})
	w.equal(len(m.Links()), 0)
}

func TestHistoryPages(t *testing.T) {
	w := start(t)
	var posted []fakeslack.Message
	for i := range 20 {
		meta := slack.SlackMetadata{EventType: "run", EventPayload: map[string]any{"id": strconv.Itoa(i)}}
		posted = append(posted, w.post(text("card"), slack.MsgOptionMetadata(meta)))
	}
	w.ok(w.update(infra, posted[19].TS, text("edited")))

	query := &slack.GetConversationHistoryParameters{ChannelID: infra, Oldest: posted[1].TS, Limit: 999, IncludeAllMetadata: true}
	first, err := w.api.GetConversationHistory(query)
	w.ok(err)
	w.equal([]any{len(first.Messages), first.HasMore, first.Messages[0].Metadata.EventPayload["id"]}, []any{15, true, "19"})
	query.Cursor, query.IncludeAllMetadata = first.ResponseMetaData.NextCursor, false
	rest, err := w.api.GetConversationHistory(query)
	w.ok(err)
	w.equal([]any{len(rest.Messages), rest.HasMore, rest.Messages[2].Timestamp}, []any{3, false, posted[2].TS})
	w.equal(rest.Messages[0].Metadata, slack.SlackMetadata{EventType: "run"})

	query.Limit = 1000
	_, err = w.api.GetConversationHistory(query)
	w.violated(err, "invalid_limit")
}

func TestUpload(t *testing.T) {
	w := start(t)
	card := w.post(text("card"))
	plan := slack.UploadFileParameters{Filename: "plan.txt", Title: "Plan", Content: "+ web", FileSize: 5, Channel: infra, ThreadTimestamp: card.TS}
	file, err := w.api.UploadFile(plan)
	w.ok(err)
	w.equal(w.Thread(infra, card.TS)[0].File, &fakeslack.File{ID: file.ID, Name: "plan.txt", Title: "Plan", Content: "+ web"})

	_, err = w.api.CompleteUploadExternalContext(w.ctx, slack.CompleteUploadExternalParameters{Files: []slack.FileSummary{*file}})
	w.violated(err, "file_not_found")

	plan.FileSize = 4
	_, err = w.api.UploadFile(plan)
	w.refused(err, "400")

	// The client library will not send a length of 0.
	resp, err := http.PostForm(w.APIURL()+"files.getUploadURLExternal", url.Values{"token": {fakeslack.BotToken}, "filename": {"x"}, "length": {"0"}})
	w.ok(err)
	w.ok(resp.Body.Close())
	w.violations = append(w.violations, "4 were announced", "must be at least 1")
	w.equal(len(w.Thread(infra, card.TS)), 1)
}

func TestRateLimit(t *testing.T) {
	w := start(t)
	w.RateLimit("chat.postMessage", 1, time.Minute)
	limited, ok := errors.AsType[*slack.RateLimitedError](w.tryPost(infra, text("1")))
	if !ok || limited.RetryAfter != time.Minute {
		t.Fatalf("error = %v, want a wait of a minute", limited)
	}
	_, err := w.api.AuthTest()
	w.ok(err)
	w.refused(w.tryPost(infra, text("2")), "rate limit")
	w.violations = []string{"before Retry-After"}
	w.Advance(time.Minute)
	w.post(text("3"))
	w.equal(plains(w.Messages(infra)), []string{"3"})
	w.equal(w.Calls("chat.postMessage"), 3)
}

func TestFail(t *testing.T) {
	w := start(t)
	w.Fail("chat.postMessage", "internal_error", 1)
	w.refused(w.tryPost(infra, text("1")), "internal_error")
	w.post(text("2"))
	w.equal(plains(w.Messages(infra)), []string{"2"})
}

func TestWait(t *testing.T) {
	w := start(t)
	go func() { _ = w.tryPost(infra, text("late")) }()
	w.ok(w.Wait(w.ctx, func() bool { return len(w.Messages(infra)) == 1 }))

	ctx, cancel := context.WithCancel(w.ctx)
	w.equal(w.Wait(ctx, func() bool { cancel(); return false }), context.Canceled)
	w.equal(w.Wait(w.ctx, func() bool { w.Close(); return false }), net.ErrClosed)
}
