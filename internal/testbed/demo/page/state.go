package page

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

// longestPoll also bounds how stale the disk panel gets, as files change without Slack knowing.
const longestPoll = 2 * time.Second

// state is all that the browser draws for one person in one place.
type state struct {
	Revision int       `json:"revision"`
	User     string    `json:"user"`
	Channel  string    `json:"channel"`
	Users    []choice  `json:"users"`
	Channels []choice  `json:"channels"`
	Events   []choice  `json:"events,omitempty"`
	Disk     []file    `json:"disk,omitempty"`
	Messages []message `json:"messages,omitempty"`
	Thread   []message `json:"thread,omitempty"` // the parent first
	Modal    *view     `json:"modal,omitempty"`
	Home     *view     `json:"home,omitempty"`
	Answer   answer    `json:"answer"`

	OffersCommands bool `json:"offersCommands"`
	OffersHome     bool `json:"offersHome"`
}

// answer is the newest message that only this person can see, wherever it is.
type answer struct {
	TS   string `json:"ts"`
	Text string `json:"text"`
}

type choice struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Note string `json:"note,omitempty"`
}

type file struct {
	Name    string `json:"name"`
	Title   string `json:"title,omitempty"`
	Content string `json:"content"`
}

type message struct {
	TS        string          `json:"ts"`
	ThreadTS  string          `json:"threadTs,omitempty"`
	Layout    blockkit.Layout `json:"layout,omitempty"`
	File      *file           `json:"file,omitempty"`
	Ephemeral bool            `json:"ephemeral,omitempty"`
	Replies   int             `json:"replies,omitempty"`
}

type view struct {
	ID     string            `json:"id"`
	Title  string            `json:"title,omitempty"`
	Submit string            `json:"submit,omitempty"`
	Close  string            `json:"close,omitempty"`
	Layout blockkit.Layout   `json:"layout"`
	Errors map[string]string `json:"errors,omitempty"`
}

// serveState answers at once or, given the revision that the browser has, when there is a newer one.
func (p page) serveState(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	user := cmp.Or(query.Get("user"), p.Users[0].ID)
	channel := cmp.Or(query.Get("channel"), p.Channels[0].ID)
	if !slices.ContainsFunc(p.Users, func(u fakeslack.User) bool { return u.ID == user }) ||
		!slices.ContainsFunc(p.Channels, func(c fakeslack.Channel) bool { return c.ID == channel }) {
		problem := fmt.Sprintf("The demo has no user %q in a channel %q. Remove them from the address.", user, channel)
		http.Error(w, problem, http.StatusNotFound)
		return
	}
	if seen, err := strconv.Atoi(query.Get("after")); err == nil {
		ctx, cancel := context.WithTimeout(r.Context(), longestPoll)
		defer cancel()
		_ = p.Slack.Wait(ctx, func() bool { return p.Slack.Revision() != seen }) // No news is an answer too.
	}
	writeJSON(w, p.state(user, channel, query.Get("thread")))
}

func (p page) state(user, channel, thread string) state {
	// The revision is read first, so a change made meanwhile ends the next poll at once.
	s := state{Revision: p.Slack.Revision(), User: user, Channel: channel, OffersCommands: p.Commands, OffersHome: p.Home}
	if private := p.Slack.Ephemerals(user); len(private) > 0 {
		newest := private[len(private)-1]
		s.Answer = answer{newest.TS, newest.Plain()}
	}
	for _, u := range p.Users {
		s.Users = append(s.Users, choice{u.ID, u.Name, standing(u)})
	}
	for _, c := range p.Channels {
		s.Channels = append(s.Channels, choice{ID: c.ID, Name: c.Name})
	}
	for i, e := range p.Events {
		s.Events = append(s.Events, choice{strconv.Itoa(i), e.Label, e.Help})
	}
	if p.Disk != nil {
		for _, f := range p.Disk() {
			s.Disk = append(s.Disk, file{Name: f.Path, Content: f.Content})
		}
	}
	for _, m := range p.visible(user, channel, "") {
		shown := newMessage(m)
		shown.Replies = len(p.Slack.Thread(channel, m.TS))
		s.Messages = append(s.Messages, shown)
		if m.TS == thread {
			s.Thread = []message{newMessage(m)}
			for _, reply := range p.visible(user, channel, thread) {
				s.Thread = append(s.Thread, newMessage(reply))
			}
		}
	}
	s.Modal = newView(p.Slack.Modal(user))
	s.Home = newView(p.Slack.Home(user))
	return s
}

// visible returns what a user sees in a thread or, for "", in the channel, oldest first.
func (p page) visible(user, channel, thread string) []fakeslack.Message {
	messages := p.Slack.Messages(channel)
	if thread != "" {
		messages = p.Slack.Thread(channel, thread)
	}
	for _, m := range p.Slack.Ephemerals(user) {
		if m.Channel == channel && m.ThreadTS == thread {
			messages = append(messages, m)
		}
	}
	slices.SortFunc(messages, func(a, b fakeslack.Message) int { return cmp.Compare(a.TS, b.TS) })
	return messages
}

func newMessage(m fakeslack.Message) message {
	shown := message{TS: m.TS, ThreadTS: m.ThreadTS, Layout: m.Layout(), Ephemeral: m.Ephemeral}
	if f := m.File; f != nil {
		shown.File = &file{f.Name, f.Title, f.Content}
	}
	return shown
}

func newView(v fakeslack.View, exists bool) *view {
	if !exists {
		return nil
	}
	return &view{v.ID, v.Title, v.Submit, v.Close, v.Layout(), v.Errors}
}

func standing(u fakeslack.User) string {
	switch {
	case u.TeamID != "" && u.TeamID != fakeslack.TeamID:
		return "another company"
	case u.Deleted:
		return "deactivated"
	case u.Bot:
		return "bot"
	case u.Guest || u.SingleChannelGuest:
		return "guest"
	}
	return ""
}
