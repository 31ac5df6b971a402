package fakeslack

import (
	"net/http"
	"net/url"
	"time"
)

const (
	responseUses = 5
	responseLife = 30 * time.Minute
)

// responder is what a response_url stands for.
type responder struct {
	userID    string
	channelID string
	original  *Message // the one that was clicked; nil for a command
	expires   time.Time
	uses      int
}

func (s *Server) newResponseURL(r responder) string {
	id := s.newID("R")
	r.expires = s.now().Add(responseLife)
	s.responders[id] = &r
	return s.url + "/respond/" + id
}

func (s *Server) serveResponseURL(w http.ResponseWriter, req *http.Request) {
	s.serveCall(w, req, "response_url", func(args url.Values) (any, error) {
		r := s.responders[req.PathValue("id")]
		switch {
		case r == nil:
			return nil, fault("invalid_url", "it was never issued")
		case r.uses == responseUses:
			return nil, fault("used_url", "it works %d times", responseUses)
		case s.now().After(r.expires):
			return nil, fault("expired_url", "it lives %v", responseLife)
		}
		r.uses++
		return success, s.respond(*r, args)
	})
}

// respond works even where the bot is not a member, as in Slack.
func (s *Server) respond(r responder, args url.Values) error {
	args.Del("metadata") // A response carries none, though clients send it empty.
	c := s.channels[r.channelID]
	// An answer to a click replaces the message unless it says otherwise.
	replace := !args.Has("replace_original") || isSet(args, "replace_original")
	if r.original != nil && (replace || isSet(args, "delete_original")) {
		return s.changeOriginal(r, args)
	}
	m, err := s.compose(args, maxPostedText)
	if err != nil {
		return err
	}
	if err := s.place(&m, c, args.Get("thread_ts")); err != nil {
		return err
	}
	if args.Get("response_type") == "in_channel" {
		c.messages = append(c.messages, m)
		return nil
	}
	m.Ephemeral = true
	s.ephemerals[r.userID] = append(s.ephemerals[r.userID], m)
	return nil
}

func (s *Server) changeOriginal(r responder, args url.Values) error {
	c := s.channels[r.channelID]
	if isSet(args, "delete_original") {
		c.messages = withoutMessage(c.messages, r.original.TS)
		s.ephemerals[r.userID] = withoutMessage(s.ephemerals[r.userID], r.original.TS)
		return nil
	}
	if r.original.Ephemeral {
		return s.edit(findMessage(s.ephemerals[r.userID], r.original.TS), args)
	}
	return s.edit(c.find(r.original.TS), args)
}
