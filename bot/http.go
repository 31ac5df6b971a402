package bot

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
)

// requestLimit is well above a view's 250 kB, URL-encoded.
const requestLimit = 2 << 20

// Route adds the routes of HTTP mode.
func (b *Bot) Route(mux *http.ServeMux) {
	mux.Handle("POST /slack/interactions", b.signed(b.serveInteraction))
	mux.Handle("POST /slack/commands", b.signed(b.serveCommand))
	mux.Handle("POST /slack/events", b.signed(b.serveEvent))
}

func (b *Bot) serveInteraction(r *http.Request, body []byte) (any, error) {
	var in slack.InteractionCallback
	form, err := url.ParseQuery(string(body))
	if err != nil || json.Unmarshal([]byte(form.Get("payload")), &in) != nil {
		return nil, errMalformed
	}
	response, err := b.interact(r.Context(), in)
	if response == nil {
		return nil, err
	}
	return response, err
}

func (b *Bot) serveCommand(r *http.Request, body []byte) (any, error) {
	r.Body = io.NopCloser(bytes.NewReader(body))
	in, err := slack.SlashCommandParse(r)
	if err != nil {
		return nil, errMalformed
	}
	return nil, b.command(r.Context(), in)
}

func (b *Bot) serveEvent(r *http.Request, body []byte) (any, error) {
	if !json.Valid(body) {
		return nil, errMalformed
	}
	// An event that the library does not know is acknowledged all the same, or Slack would keep sending it.
	e, _ := slackevents.ParseEvent(body, slackevents.OptionNoVerifyToken())
	if verification, ok := e.Data.(*slackevents.EventsAPIURLVerificationEvent); ok {
		return struct {
			Challenge string `json:"challenge"`
		}{verification.Challenge}, nil
	}
	b.event(r.Context(), e)
	return nil, nil
}

// signed lets through only what Slack signed in the last five minutes, and writes the reply as JSON.
func (b *Bot) signed(handle func(r *http.Request, body []byte) (reply any, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, requestLimit))
		if err != nil {
			http.Error(w, "the body is cut short, or longer than 2 MB", http.StatusRequestEntityTooLarge)
			return
		}
		if !b.verifies(r.Header, body) {
			http.Error(w, "the signature is missing, old or wrong: check PLANGATE_SLACK_SIGNING_SECRET and the clock", http.StatusUnauthorized)
			return
		}
		reply, err := handle(r, body)
		switch {
		case errors.Is(err, errMalformed):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case err != nil:
			b.log.Error("cannot take what Slack sent", "error", err)
			http.Error(w, "that could not be stored; please try again", http.StatusServiceUnavailable)
		case reply != nil:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply) // if Slack has hung up, there is nobody to tell
		}
	}
}

func (b *Bot) verifies(header http.Header, body []byte) bool {
	verifier, err := slack.NewSecretsVerifier(header, b.signingSecret)
	if err == nil {
		_, err = verifier.Write(body)
	}
	return err == nil && verifier.Ensure() == nil
}
