package bot

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/slack-go/slack"
)

// requestLimit is well above a view's 250 kB, URL-encoded.
const requestLimit = 2 << 20

// Route adds the routes of HTTP mode.
func (b *Bot) Route(mux *http.ServeMux) {
	mux.Handle("POST /slack/interactions", b.signed(func(r *http.Request, body []byte) (any, error) {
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
	}))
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
		switch reply, err := handle(r, body); {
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
