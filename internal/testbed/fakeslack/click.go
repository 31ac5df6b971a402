package fakeslack

import (
	"context"
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

// interaction is a block_actions or view_submission payload.
type interaction struct {
	Type        string       `json:"type"`
	AppID       string       `json:"api_app_id"`
	Team        named        `json:"team"`
	User        actor        `json:"user"`
	TriggerID   string       `json:"trigger_id"`
	Container   container    `json:"container,omitzero"`
	Channel     named        `json:"channel,omitzero"`
	Message     *wireMessage `json:"message,omitempty"`
	ResponseURL string       `json:"response_url,omitempty"`
	View        *wireView    `json:"view,omitempty"`
	Actions     []action     `json:"actions,omitempty"`
}

type named struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

type actor struct {
	named
	Username string `json:"username"`
	TeamID   string `json:"team_id"`
}

type container struct {
	Type      string `json:"type"`
	ChannelID string `json:"channel_id,omitempty"`
	MessageTS string `json:"message_ts,omitempty"`
	ThreadTS  string `json:"thread_ts,omitempty"`
	Ephemeral bool   `json:"is_ephemeral,omitempty"`
	ViewID    string `json:"view_id,omitempty"`
}

type action struct {
	Type     string        `json:"type"`
	BlockID  string        `json:"block_id"`
	ActionID string        `json:"action_id"`
	Text     blockkit.Text `json:"text"`
	Value    string        `json:"value,omitempty"`
	TS       string        `json:"action_ts"`
}

// newInteraction names our team even for an outsider: only user.team_id is theirs.
func (s *Server) newInteraction(kind string, u User) interaction {
	return interaction{
		Type: kind, AppID: AppID, Team: named{ID: TeamID},
		User:      actor{named{u.ID, u.Name}, u.Name, u.team()},
		TriggerID: s.newTrigger(u.ID),
	}
}

func (s *Server) newClick(u User, b blockkit.Button) interaction {
	click := s.newInteraction("block_actions", u)
	label := blockkit.Text{Type: "plain_text", Text: b.Label}
	click.Actions = []action{{"button", b.BlockID, b.ActionID, label, b.Value, s.newTS()}}
	return click
}

// Click presses the first button with this label, confirming if asked. It uses
// the blocks of the snapshot, so an old copy of a card can be clicked. It waits
// for the app to be connected, and returns once the app has acknowledged.
func (s *Server) Click(ctx context.Context, userID string, m Message, label string) error {
	b, err := findButton(m.blocks, label)
	if err != nil {
		return err
	}
	return s.Press(ctx, userID, m, b)
}

// Press is Click for one particular button of the message's Layout.
func (s *Server) Press(ctx context.Context, userID string, m Message, b blockkit.Button) error {
	if s.channels[m.Channel] == nil {
		return fmt.Errorf("the workspace has no channel %q", m.Channel)
	}
	_, err := s.deliver(ctx, interactions, userID, func(u User) any {
		click := s.newClick(u, b)
		click.Container = container{Type: "message", ChannelID: m.Channel, MessageTS: m.TS, ThreadTS: m.ThreadTS, Ephemeral: m.Ephemeral}
		click.Channel = named{m.Channel, s.names[m.Channel]}
		click.ResponseURL = s.newResponseURL(responder{userID: u.ID, channelID: m.Channel, original: &m})
		if !m.Ephemeral {
			click.Message = m.wire()
		}
		return click
	})
	return err
}

// ClickHome presses the first button with this label on the user's Home tab.
func (s *Server) ClickHome(ctx context.Context, userID, label string) error {
	home, _ := s.Home(userID)
	b, err := findButton(home.layout, label)
	if err != nil {
		return err
	}
	return s.PressInView(ctx, userID, home, b)
}

// PressInView presses one particular button of a Home tab's or a modal's Layout.
func (s *Server) PressInView(ctx context.Context, userID string, v View, b blockkit.Button) error {
	_, err := s.deliver(ctx, interactions, userID, func(u User) any {
		click := s.newClick(u, b)
		click.Container = container{Type: "view", ViewID: v.ID}
		click.View = v.wire()
		return click
	})
	return err
}

func findButton(l blockkit.Layout, label string) (blockkit.Button, error) {
	all := labels(l)
	i := slices.Index(all, label)
	if i < 0 {
		return blockkit.Button{}, fmt.Errorf("no button %q among %q", label, all)
	}
	return l.Buttons()[i], nil
}

// OpenHome tells the app that a user opened its Home tab, and returns once the
// app has acknowledged, which may be before it publishes.
func (s *Server) OpenHome(ctx context.Context, userID string) error {
	type opened struct {
		Type    string `json:"type"`
		User    string `json:"user"`
		Channel string `json:"channel"`
		Tab     string `json:"tab"`
		TS      string `json:"event_ts"`
	}
	_, err := s.deliver(ctx, events, userID, func(u User) any {
		return struct {
			Type   string `json:"type"`
			TeamID string `json:"team_id"`
			AppID  string `json:"api_app_id"`
			ID     string `json:"event_id"`
			Time   int64  `json:"event_time"`
			Event  opened `json:"event"`
		}{"event_callback", TeamID, AppID, s.newID("Ev"), s.now().Unix(), opened{"app_home_opened", u.ID, "D" + u.ID, "home", s.newTS()}}
	})
	return err
}
