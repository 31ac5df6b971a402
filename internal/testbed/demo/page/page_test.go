package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
)

// demo is the page over a stand-in, with an app that records its requests.
type demo struct {
	t        *testing.T
	handler  http.Handler
	api      *slack.Client
	requests chan *http.Request
}

func start(t *testing.T) demo {
	t.Parallel()
	users := []fakeslack.User{{ID: "U1", Name: "mika"}, {ID: "U2", Name: "noor", Guest: true}}
	channels := []fakeslack.Channel{{ID: "C1", Name: "prod"}, {ID: "C2", Name: "stg"}}
	s, err := fakeslack.Start(fakeslack.Options{Users: users, Channels: channels})
	if err != nil {
		t.Fatal(err)
	}
	d := demo{t: t, api: slack.New(fakeslack.BotToken, slack.OptionAPIURL(s.APIURL())), requests: make(chan *http.Request, 10)}
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		d.requests <- r
	}))
	s.DeliverOverHTTP(app.URL)
	t.Cleanup(func() {
		app.Close()
		s.Close()
		if v := s.Violations(); len(v) > 0 {
			t.Error(v)
		}
	})
	d.handler = Handler(Options{
		Slack: s, Users: users, Channels: channels,
		Disk: func() []File { return []File{{"web/motd", "hello"}} },
		Events: []Event{
			{Label: "Merge", Do: func(_ context.Context, user string) (string, error) { return "merged by " + user, nil }},
			{Label: "Break", Do: func(context.Context, string) (string, error) { return "", errors.New("git failed") }},
		},
	})
	return d
}

func (d demo) serve(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	d.handler.ServeHTTP(w, r)
	return w
}

func (d demo) get(path string) *httptest.ResponseRecorder {
	return d.serve(httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
}

func (d demo) state(query string) (s state) {
	d.t.Helper()
	d.ok(json.Unmarshal(d.get("/state?"+query).Body.Bytes(), &s))
	return s
}

// do posts an action and expects a status and a part of the answer.
func (d demo) do(path string, r request, status int, answer string) {
	d.t.Helper()
	body, err := json.Marshal(r)
	d.ok(err)
	w := d.serve(httptest.NewRequest(http.MethodPost, "http://localhost"+path, strings.NewReader(string(body))))
	if w.Code != status || !strings.Contains(w.Body.String(), answer) {
		d.t.Fatalf("%s answered %d %q, want %d %q", path, w.Code, w.Body, status, answer)
	}
}

func (d demo) post(options ...slack.MsgOption) string {
	d.t.Helper()
	_, ts, err := d.api.PostMessage("C1", options...)
	d.ok(err)
	return ts
}

func (d demo) ok(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d demo) want(want string, got ...any) {
	d.t.Helper()
	if s := strings.TrimSpace(fmt.Sprintln(got...)); s != want {
		d.t.Errorf("got %q, want %q", s, want)
	}
}

func text(s string) slack.MsgOption { return slack.MsgOptionText(s, false) }

func plain(s string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, s, false, false)
}

func approve(value string) slack.Block {
	return slack.NewActionBlock("", slack.NewButtonBlockElement("approve", value, plain("Approve")))
}

func TestPageAndItsFiles(t *testing.T) {
	d := start(t)
	index := d.get("/?user=U2")
	d.want("200 true", index.Code, strings.Contains(index.Body.String(), "made-up people"))
	d.want(contentPolicy, index.Header().Get("Content-Security-Policy"))
	for _, path := range regexp.MustCompile(`/static/[\w.]+`).FindAllString(index.Body.String(), -1) {
		d.want(path+" 200", path, d.get(path).Code)
	}
}

func TestScriptsWriteNoMarkup(t *testing.T) {
	t.Parallel()
	scripts, err := fs.Glob(static, "static/*.js")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, name := range scripts {
		source, err := static.ReadFile(name)
		if found := regexp.MustCompile(`\w+HTML|document\.write`).Find(source); err != nil || found != nil {
			t.Errorf("%s: uses %q (%v)", name, found, err)
		}
	}
}

func TestOnlyLoopbackNamesAreServed(t *testing.T) {
	d := start(t)
	for host, status := range map[string]string{
		"localhost:8080": "200", "127.0.0.1:8080": "200", "[::1]:8080": "200",
		"example.com": "403", "localhost.example.com": "403", "192.0.2.1:8080": "403", "": "403",
	} {
		r := httptest.NewRequest(http.MethodGet, "/state", nil)
		r.Host = host
		d.want(status+" "+host+".", d.serve(r).Code, host+".")
	}
}

func TestCrossOriginPostsAreRefused(t *testing.T) {
	d := start(t)
	for header, value := range map[string]string{"Origin": "https://example.com", "Sec-Fetch-Site": "same-site"} {
		r := httptest.NewRequest(http.MethodPost, "http://localhost/home", strings.NewReader(`{"user":"U1"}`))
		r.Header.Set(header, value)
		d.want("403 0", d.serve(r).Code, len(d.requests))
	}
}

func TestEachPersonSeesTheirOwnState(t *testing.T) {
	d := start(t)
	card := d.post(text("card"))
	_, err := d.api.PostEphemeral("C1", "U2", text("not you"))
	d.ok(err)
	d.post(text("later"))
	_, err = d.api.UploadFile(slack.UploadFileParameters{Filename: "plan.txt", Content: "+ web", FileSize: 5, Channel: "C1", ThreadTimestamp: card})
	d.ok(err)

	s := d.state("")
	d.want("U1 C1 2 1 0", s.User, s.Channel, len(s.Messages), s.Messages[0].Replies, len(s.Thread))
	d.want("guest Merge hello", s.Users[1].Note, s.Events[0].Name, s.Disk[0].Content)
	s = d.state("user=U2&thread=" + card)
	d.want("not you true", s.Messages[1].Layout.Plain(), s.Messages[1].Ephemeral)
	d.want("not you true", s.Answer.Text, s.Answer.TS == s.Messages[1].TS)
	d.want("card + web", s.Thread[0].Layout.Plain(), s.Thread[1].File.Content)
	d.want("0", len(d.state("user=U2&channel=C2").Messages))
	d.want("404 404", d.get("/state?user=U9").Code, d.get("/state?channel=C9").Code)
}

func TestPollWaitsForNews(t *testing.T) {
	d := start(t)
	query := fmt.Sprint("after=", d.state("").Revision)
	go func() { _, _, _ = d.api.PostMessage("C1", text("news")) }()
	d.want("1", len(d.state(query).Messages))
}

func TestPressAndSubmit(t *testing.T) {
	d := start(t)
	ts := d.post(slack.MsgOptionBlocks(approve("run-1")))
	press := request{User: "U2", Channel: "C1", TS: ts, Button: d.state("").Messages[0].Layout.Buttons()[0]}
	d.do("/press", press, http.StatusOK, "")
	click, err := slack.InteractionCallbackParse(<-d.requests)
	d.ok(err)
	d.want("U2 run-1", click.User.ID, click.ActionCallback.BlockActions[0].Value)

	reason := slack.NewInputBlock("reason", plain("Reason"), nil, slack.NewPlainTextInputBlockElement(nil, "text"))
	modal := slack.ModalViewRequest{Type: slack.VTModal, Title: plain("Why"), Submit: plain("Go"), Blocks: slack.Blocks{BlockSet: []slack.Block{reason}}}
	opened, err := d.api.OpenView(click.TriggerID, modal)
	d.ok(err)
	d.do("/submit", request{User: "U2", View: opened.ID, Values: []string{""}}, http.StatusOK, "")
	d.want("Please complete this required field. <nil>", d.state("user=U2").Modal.Errors["reason"], d.state("user=U1").Modal)
	submit := request{User: "U2", View: opened.ID, Values: []string{"planned"}}
	d.do("/submit", submit, http.StatusOK, "")
	submission, err := slack.InteractionCallbackParse(<-d.requests)
	d.ok(err)
	d.want("planned <nil>", submission.View.State.Values["reason"]["text"].Value, d.state("user=U2").Modal)
	d.do("/submit", submit, http.StatusUnprocessableEntity, "no longer")

	_, err = d.api.OpenView(submission.TriggerID, modal)
	d.ok(err)
	d.do("/close", request{User: "U2"}, http.StatusOK, "")
	d.want("<nil>", d.state("user=U2").Modal)

	_, _, _, err = d.api.UpdateMessage("C1", ts, slack.MsgOptionBlocks(approve("run-2")))
	d.ok(err)
	d.do("/press", press, http.StatusUnprocessableEntity, "no longer")
}

func TestHome(t *testing.T) {
	d := start(t)
	d.do("/home", request{User: "U1"}, http.StatusOK, "")
	d.want("/slack/events", (<-d.requests).URL.Path)
	view := slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: []slack.Block{approve("prod")}}}
	_, err := d.api.PublishViewContext(t.Context(), slack.PublishViewContextRequest{UserID: "U1", View: view})
	d.ok(err)
	home := d.state("").Home
	d.do("/press", request{User: "U1", View: home.ID, Button: home.Layout.Buttons()[0]}, http.StatusOK, "")
	click, err := slack.InteractionCallbackParse(<-d.requests)
	d.ok(err)
	d.want(home.ID, click.Container.ViewID)
}

func TestCommand(t *testing.T) {
	d := start(t)
	for typed, sent := range map[string]string{"/plangate": "", "/plangate\u00a0plan prod": "plan prod"} {
		d.do("/command", request{User: "U1", Channel: "C1", Text: " " + typed + " "}, http.StatusOK, "")
		d.want(sent, (<-d.requests).PostForm.Get("text"))
	}
	for _, typed := range []string{"hello", "/plangates"} {
		d.do("/command", request{User: "U1", Channel: "C1", Text: typed}, http.StatusUnprocessableEntity, "/plangate help")
	}
}

func TestEvents(t *testing.T) {
	d := start(t)
	d.do("/event", request{User: "U2"}, http.StatusOK, "merged by U2")
	d.do("/event", request{User: "U2", Event: 1}, http.StatusUnprocessableEntity, "git failed")
	d.do("/event", request{User: "U2", Event: 2}, http.StatusUnprocessableEntity, "no event 2")
	d.do("/event", request{User: "U9"}, http.StatusUnprocessableEntity, "no user")
	d.want("400", d.serve(httptest.NewRequest(http.MethodPost, "http://localhost/event", strings.NewReader("{"))).Code)
}
