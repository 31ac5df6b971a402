package fakeslack_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
)

const (
	infra    = "C1"
	mika     = "U1"
	outsider = "U2"
)

// workspace is a stand-in with the real client pointed at it.
type workspace struct {
	*fakeslack.Server
	t   *testing.T
	ctx context.Context
	api *slack.Client
	// violations holds a part of each violation that the test expects, in order.
	violations []string
}

func start(t *testing.T) *workspace {
	t.Helper()
	t.Parallel()
	s, err := fakeslack.Start(fakeslack.Options{
		Users:    []fakeslack.User{{ID: mika, Name: "mika"}, {ID: outsider, Name: "vendor", TeamID: "T9"}},
		Channels: []fakeslack.Channel{{ID: infra, Name: "infra"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	api := slack.New(fakeslack.BotToken, slack.OptionAPIURL(s.APIURL()), slack.OptionAppLevelToken(fakeslack.AppToken))
	w := &workspace{Server: s, t: t, ctx: ctx, api: api}
	t.Cleanup(func() {
		cancel()
		s.Close()
		got := s.Violations()
		if len(got) != len(w.violations) {
			t.Fatalf("violations = %q, want %q", got, w.violations)
		}
		for i, want := range w.violations {
			if !strings.Contains(got[i], want) {
				t.Errorf("violation %q lacks %q", got[i], want)
			}
		}
	})
	return w
}

func (w *workspace) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *workspace) equal(got, want any) {
	w.t.Helper()
	if !reflect.DeepEqual(got, want) {
		w.t.Errorf("got %#v, want %#v", got, want)
	}
}

// refused expects an error that is no violation.
func (w *workspace) refused(err error, want string) {
	w.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		w.t.Errorf("error = %v, want %s", err, want)
	}
}

// violated expects an error that is also a violation.
func (w *workspace) violated(err error, want string) {
	w.t.Helper()
	w.refused(err, want)
	w.violations = append(w.violations, want)
}

func (w *workspace) tryPost(channel string, options ...slack.MsgOption) error {
	_, _, err := w.api.PostMessage(channel, options...)
	return err
}

func (w *workspace) update(channel, ts string, options ...slack.MsgOption) error {
	_, _, _, err := w.api.UpdateMessage(channel, ts, options...)
	return err
}

// post posts at the top level and returns the message.
func (w *workspace) post(options ...slack.MsgOption) fakeslack.Message {
	w.t.Helper()
	w.ok(w.tryPost(infra, options...))
	all := w.Messages(infra)
	return all[len(all)-1]
}

func text(s string) slack.MsgOption { return slack.MsgOptionText(s, false) }

func plain(s string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, s, false, false)
}

func buttons(value string) slack.Block {
	return slack.NewActionBlock("decide", slack.NewButtonBlockElement("approve", value, plain("Approve")))
}

func richText(s string) slack.Block {
	return slack.NewRichTextBlock("", slack.NewRichTextSection(slack.NewRichTextSectionTextElement(s, nil)))
}

// app answers a slack.InteractionCallback, a slack.SlashCommand or a
// slackevents.EventsAPIEvent with the body of its acknowledgement.
type app func(request any) (ack any)

// recorder is an app that keeps its requests and answers with what is queued.
type recorder struct{ requests, acks chan any }

func (r recorder) handle(request any) any {
	r.requests <- request
	if len(r.acks) > 0 {
		return <-r.acks
	}
	return nil
}

func (r recorder) interaction() slack.InteractionCallback {
	return (<-r.requests).(slack.InteractionCallback)
}

func overBothTransports(t *testing.T, test func(*workspace, recorder)) {
	t.Parallel()
	for name, connect := range map[string]func(*workspace, app){"socket": (*workspace).dial, "http": (*workspace).listen} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			r := recorder{make(chan any, 10), make(chan any, 10)}
			connect(w, r.handle)
			test(w, r)
		})
	}
}

func (w *workspace) dial(handle app) {
	client := socketmode.New(w.api)
	go func() { _ = client.RunContext(w.ctx) }()
	go func() {
		for {
			select {
			case <-w.ctx.Done():
				return
			case e := <-client.Events:
				if e.Request != nil && e.Request.EnvelopeID != "" {
					_ = client.AckCtx(w.ctx, e.Request.EnvelopeID, handle(e.Data))
				}
			}
		}
	}()
}

func (w *workspace) listen(handle app) {
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		request, err := verifyAndParse(r)
		if err != nil {
			w.t.Error(err)
			return
		}
		if ack := handle(request); ack != nil {
			_ = json.NewEncoder(rw).Encode(ack)
		}
	}))
	w.t.Cleanup(server.Close)
	w.DeliverOverHTTP(server.URL)
}

func verifyAndParse(r *http.Request) (any, error) {
	verifier, err := slack.NewSecretsVerifier(r.Header, fakeslack.SigningSecret)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.TeeReader(r.Body, &verifier))
	if err != nil {
		return nil, err
	}
	if err := verifier.Ensure(); err != nil {
		return nil, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch r.URL.Path {
	case "/slack/interactions":
		return slack.InteractionCallbackParse(r)
	case "/slack/commands":
		return slack.SlashCommandParse(r)
	default:
		return slackevents.ParseEvent(body, slackevents.OptionNoVerifyToken())
	}
}
