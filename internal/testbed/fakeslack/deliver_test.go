package fakeslack_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
)

func TestClickOnAnOldCopy(t *testing.T) {
	overBothTransports(t, func(w *workspace, app recorder) {
		old := w.post(slack.MsgOptionBlocks(richText("card"), buttons("run-1")))
		w.ok(w.update(infra, old.TS, slack.MsgOptionBlocks(richText("card"), buttons("run-2"))))
		w.refused(w.Click(w.ctx, mika, old, "Discard"), "no button")
		w.refused(w.Click(w.ctx, "U404", old, "Approve"), "no user")
		w.ok(w.Click(w.ctx, outsider, old, "Approve"))

		click := app.interaction()
		action := click.ActionCallback.BlockActions[0]
		w.equal([]string{action.BlockID, action.ActionID, action.Value}, []string{"decide", "approve", "run-1"})
		w.equal([]string{click.Team.ID, click.User.TeamID, click.User.ID}, []string{fakeslack.TeamID, "T9", outsider})
		w.equal([]string{click.Channel.ID, click.Container.MessageTs, click.Message.Timestamp}, []string{infra, old.TS, old.TS})
	})
}

func TestResponseURL(t *testing.T) {
	overBothTransports(t, func(w *workspace, app recorder) {
		w.ok(w.Click(w.ctx, mika, w.post(slack.MsgOptionBlocks(buttons("1"))), "Approve"))
		url := app.interaction().ResponseURL
		w.ok(slack.PostWebhook(url, &slack.WebhookMessage{Text: "no"}))
		for range 2 {
			w.ok(w.tryPost(infra, slack.MsgOptionResponseURL(url, slack.ResponseTypeEphemeral), text("no")))
		}
		w.ok(w.tryPost(infra, slack.MsgOptionResponseURL(url, slack.ResponseTypeInChannel), text("all")))
		w.ok(w.tryPost(infra, slack.MsgOptionReplaceOriginal(url), text("replaced")))
		w.violated(w.tryPost(infra, slack.MsgOptionResponseURL(url, slack.ResponseTypeEphemeral), text("sixth")), "used_url")
		w.equal(plains(w.Ephemerals(mika)), []string{"no", "no", "no"})
		w.equal(plains(w.Messages(infra)), []string{"replaced", "all"})
	})
}

func modal(title string) slack.ModalViewRequest {
	reason := slack.NewInputBlock("reason", plain("Reason"), nil, slack.NewPlainTextInputBlockElement(nil, "text"))
	return slack.ModalViewRequest{
		Type: slack.VTModal, Title: plain(title), Submit: plain("Allow"), PrivateMetadata: "run-1",
		Blocks: slack.Blocks{BlockSet: []slack.Block{reason}},
	}
}

func (w *workspace) trigger(app recorder) string {
	w.t.Helper()
	w.ok(w.Click(w.ctx, mika, w.post(slack.MsgOptionBlocks(buttons("1"))), "Approve"))
	return app.interaction().TriggerID
}

func TestTriggerIDs(t *testing.T) {
	overBothTransports(t, func(w *workspace, app recorder) {
		id := w.trigger(app)
		_, err := w.api.OpenView(id, modal(strings.Repeat("x", 25)))
		w.violated(err, "invalid_arguments")
		opened, err := w.api.OpenView(id, modal("First"))
		w.ok(err)
		_, err = w.api.OpenView(id, modal("Again"))
		w.violated(err, "exchanged_trigger_id")

		id = w.trigger(app)
		w.Advance(3 * time.Second)
		_, err = w.api.OpenView(id, modal("Late"))
		w.violated(err, "expired_trigger_id")

		_, err = w.api.UpdateView(modal("Second"), "", opened.Hash, opened.ID)
		w.ok(err)
		_, err = w.api.UpdateView(modal("Third"), "", opened.Hash, opened.ID)
		w.refused(err, "hash_conflict")
		v, _ := w.Modal(mika)
		w.equal(v.Plain(), "Second\nReason")

		w.CloseModal(mika)
		_, err = w.api.UpdateView(modal("Closed"), "", "", opened.ID)
		w.refused(err, "not_found")
	})
}

func TestSubmit(t *testing.T) {
	overBothTransports(t, func(w *workspace, app recorder) {
		_, err := w.api.OpenView(w.trigger(app), modal("First"))
		w.ok(err)
		submit := func(value string, ack any, wantTitle string, wantErrors ...string) {
			w.t.Helper()
			if ack != nil {
				app.acks <- ack
			}
			fieldErrors, err := w.Submit(w.ctx, mika, value)
			w.ok(err)
			w.equal(fieldErrors, wantErrors)
			v, _ := w.Modal(mika)
			w.equal(v.Title, wantTitle)
		}

		submit("", nil, "First", "Please complete this required field.")
		w.equal(len(app.requests), 0)
		submit("why", slack.NewErrorsViewSubmissionResponse(map[string]string{"reason": "Say more."}), "First", "Say more.")
		view := app.interaction().View
		w.equal([]string{view.PrivateMetadata, view.State.Values["reason"]["text"].Value}, []string{"run-1", "why"})

		app.acks <- slack.NewErrorsViewSubmissionResponse(map[string]string{"typo": "Lost."})
		_, err = w.Submit(w.ctx, mika, "why")
		w.violated(err, "not an input block")
		_, err = w.Submit(w.ctx, mika, "one", "two")
		w.refused(err, "1 fields")

		second, third := modal("Second"), modal("Third")
		submit("why", slack.NewUpdateViewSubmissionResponse(&second), "Second")
		submit("why", slack.NewPushViewSubmissionResponse(&third), "Third")
		submit("why", nil, "Second")
		submit("why", slack.NewPushViewSubmissionResponse(&third), "Third")
		submit("why", slack.NewClearViewSubmissionResponse(), "")
	})
}

func TestCommand(t *testing.T) {
	overBothTransports(t, func(w *workspace, app recorder) {
		app.acks <- slack.Msg{Text: "frozen"}
		w.ok(w.Command(w.ctx, mika, infra, "freeze prod R&D <3"))
		got := (<-app.requests).(slack.SlashCommand)
		w.equal([]string{got.Command, got.Text, got.UserID, got.ChannelID}, []string{"/plangate", "freeze prod R&amp;D &lt;3", mika, infra})
		w.ok(w.Command(w.ctx, mika, infra, "status"))
		w.equal(plains(w.Ephemerals(mika)), []string{"frozen"})
		w.refused(w.Command(w.ctx, outsider, infra, "status"), "another workspace")
	})
}

func TestHome(t *testing.T) {
	overBothTransports(t, func(w *workspace, app recorder) {
		w.ok(w.OpenHome(w.ctx, mika))
		opened := (<-app.requests).(slackevents.EventsAPIEvent).InnerEvent.Data.(*slackevents.AppHomeOpenedEvent)
		w.equal([]string{opened.User, opened.Tab}, []string{mika, "home"})

		home := slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: []slack.Block{buttons("prod")}}}
		_, err := w.api.PublishViewContext(w.ctx, slack.PublishViewContextRequest{UserID: mika, View: home})
		w.ok(err)
		w.ok(w.ClickHome(w.ctx, mika, "Approve"))
		click := app.interaction()
		w.equal([]string{click.Container.Type, click.Channel.ID, click.ResponseURL, click.ActionCallback.BlockActions[0].Value}, []string{"view", "", "", "prod"})
	})
}

func TestLateAck(t *testing.T) {
	t.Parallel()
	for name, connect := range map[string]func(*workspace, app){"socket": (*workspace).dial, "http": (*workspace).listen} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			connect(w, func(any) any { <-w.ctx.Done(); return nil })
			w.violated(w.OpenHome(w.ctx, mika), "did not acknowledge within 3s")
		})
	}
}

func TestReconnect(t *testing.T) {
	w := start(t)
	w.dial(func(any) any { return nil })
	w.ok(w.Wait(w.ctx, w.Connected))
	w.Disconnect()
	w.ok(w.OpenHome(w.ctx, mika))
	if calls := w.Calls("apps.connections.open"); calls < 2 {
		t.Errorf("%d connections were opened, want a second", calls)
	}
}

func TestSocketGreetsPingsAndTakesATicketOnce(t *testing.T) {
	w := start(t)
	_, url, err := w.api.StartSocketModeContext(w.ctx)
	w.ok(err)
	conn, resp, err := websocket.DefaultDialer.Dial(url, nil)
	w.ok(err)
	defer resp.Body.Close()
	pinged := make(chan struct{})
	conn.SetPingHandler(func(string) error { close(pinged); conn.SetPingHandler(nil); return nil })
	var hello struct{ Type string }
	w.ok(conn.ReadJSON(&hello))
	w.equal(hello.Type, "hello")
	go func() { _, _, _ = conn.ReadMessage() }()
	select {
	case <-pinged:
	case <-w.ctx.Done():
		t.Error("no ping came")
	}

	_, resp, err = websocket.DefaultDialer.Dial(url, nil)
	w.refused(err, "bad handshake")
	defer resp.Body.Close()
	w.violations = []string{"needs a new URL"}
}
