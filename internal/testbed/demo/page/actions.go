package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

const (
	maxRequestBytes = 1 << 20
	actionTimeout   = time.Minute
)

var errGone = errors.New("that is no longer on the screen; look again")

// request is what a visitor did, and where. Each action reads the fields it needs.
type request struct {
	User    string `json:"user"`
	Channel string `json:"channel"`
	Thread  string `json:"thread"`
	TS      string `json:"ts"`
	View    string `json:"view"`

	Button blockkit.Button `json:"button"`
	Values []string        `json:"values"`
	Text   string          `json:"text"`
	Event  int             `json:"event,string"`
}

// action does what a visitor asked, and may return a sentence to show.
type action func(context.Context, request) (string, error)

func (do action) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req request
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&req); err != nil {
		http.Error(w, "unreadable request: "+err.Error(), http.StatusBadRequest)
		return
	}
	// A reload must not stop a merge half-way.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), actionTimeout)
	defer cancel()
	result, err := do(ctx, req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	writeJSON(w, result)
}

func (p page) press(ctx context.Context, r request) (string, error) {
	home, _ := p.Slack.Home(r.User)
	modal, _ := p.Slack.Modal(r.User)
	for _, v := range []fakeslack.View{home, modal} {
		if b, ok := sameButton(v.Layout(), r.Button); ok && v.ID == r.View {
			return "", p.Slack.PressInView(ctx, r.User, v, b)
		}
	}
	for _, m := range p.visible(r.User, r.Channel, r.Thread) {
		if b, ok := sameButton(m.Layout(), r.Button); ok && m.TS == r.TS {
			return "", p.Slack.Press(ctx, r.User, m, b)
		}
	}
	return "", errGone
}

// sameButton finds the button that the visitor saw, so that a click never
// lands on another that has taken its place.
func sameButton(l blockkit.Layout, seen blockkit.Button) (blockkit.Button, bool) {
	for _, b := range l.Buttons() {
		if b.Label == seen.Label && b.ActionID == seen.ActionID && b.Value == seen.Value {
			return b, true
		}
	}
	return blockkit.Button{}, false
}

// submit leaves field errors on the modal, where the next state shows them.
func (p page) submit(ctx context.Context, r request) (string, error) {
	if v, _ := p.Slack.Modal(r.User); v.ID != r.View || v.Submit == "" {
		return "", errGone
	}
	_, err := p.Slack.Submit(ctx, r.User, r.Values...)
	return "", err
}

func (p page) closeModal(_ context.Context, r request) (string, error) {
	p.Slack.CloseModal(r.User)
	return "", nil
}

func (p page) command(ctx context.Context, r request) (string, error) {
	text, isCommand := strings.CutPrefix(strings.TrimSpace(r.Text), "/plangate")
	if !isCommand || text != "" && strings.IndexFunc(text, unicode.IsSpace) != 0 {
		return "", errors.New("only /plangate works here; try /plangate help")
	}
	return "", p.Slack.Command(ctx, r.User, r.Channel, strings.TrimSpace(text))
}

func (p page) openHome(ctx context.Context, r request) (string, error) {
	return "", p.Slack.OpenHome(ctx, r.User)
}

func (p page) event(ctx context.Context, r request) (string, error) {
	if r.Event < 0 || r.Event >= len(p.Events) {
		return "", fmt.Errorf("the demo has no event %d", r.Event)
	}
	if !slices.ContainsFunc(p.Users, func(u fakeslack.User) bool { return u.ID == r.User }) {
		return "", fmt.Errorf("the demo has no user %q", r.User)
	}
	return p.Events[r.Event].Do(ctx, r.User)
}
