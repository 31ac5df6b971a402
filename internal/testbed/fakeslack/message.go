package fakeslack

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

// Message is a snapshot of something that the bot posted.
type Message struct {
	Channel, TS, ThreadTS string
	// Text is as it was sent. With blocks, it shows only in notifications.
	Text      string
	Blocks    json.RawMessage
	Metadata  json.RawMessage
	Edits     int
	File      *File
	Broadcast bool // a reply that was also sent to the channel
	Ephemeral bool

	text, blocks blockkit.Layout
	hasRichText  bool
}

// File is a file shared in a message.
type File struct{ ID, Name, Title, Content string }

// Layout is the message as Slack shows it, without its file.
func (m Message) Layout() blockkit.Layout {
	if len(m.blocks) > 0 {
		return m.blocks
	}
	return m.text
}

// Plain is what a person reads: entities decoded, mentions as @name, links as
// their label, buttons in brackets, and a file as its title.
func (m Message) Plain() string {
	text := m.Layout().Plain()
	if m.File == nil {
		return text
	}
	if text != "" {
		text += "\n"
	}
	return text + cmp.Or(m.File.Title, m.File.Name)
}

// Buttons returns the labels of the buttons, in order.
func (m Message) Buttons() []string { return labels(m.blocks) }

// Pings returns all whom Slack would or might notify, sorted, each once: ids
// of users and groups, "channel", "here" and "everyone".
func (m Message) Pings() []string { return slices.Concat(m.text, m.blocks).Pings() }

// Links returns everything that Slack would or might link to, sorted, each once.
func (m Message) Links() []string { return slices.Concat(m.text, m.blocks).Links() }

func labels(l blockkit.Layout) []string {
	var labels []string
	for _, b := range l.Buttons() {
		labels = append(labels, b.Label)
	}
	return labels
}

type channel struct {
	Channel
	botRemoved bool
	archived   bool
	messages   []Message // replies too, oldest first
}

func (c *channel) find(ts string) *Message { return findMessage(c.messages, ts) }

// findMessage returns the stored message, or nil.
func findMessage(messages []Message, ts string) *Message {
	i := slices.IndexFunc(messages, func(m Message) bool { return m.TS == ts })
	if i < 0 {
		return nil
	}
	return &messages[i]
}

func (c *channel) topLevel() []Message {
	return c.selectMessages(func(m Message) bool { return m.ThreadTS == "" || m.Broadcast })
}

func (c *channel) thread(ts string) []Message {
	return c.selectMessages(func(m Message) bool { return m.ThreadTS != "" && m.ThreadTS == ts })
}

func (c *channel) selectMessages(keep func(Message) bool) []Message {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.messages), func(m Message) bool { return !keep(m) })
}

// Messages returns what a channel shows, oldest first: top-level messages, and
// replies that were also sent to the channel.
func (s *Server) Messages(channelID string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.channels[channelID].topLevel()
}

// Thread returns the replies and files under a message, oldest first.
func (s *Server) Thread(channelID, ts string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.channels[channelID].thread(ts)
}

// Ephemerals returns what only this user was shown, in any channel, oldest first.
func (s *Server) Ephemerals(userID string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ephemerals[userID])
}

// DeleteMessage deletes a message, as a workspace admin can.
func (s *Server) DeleteMessage(channelID, ts string) {
	s.change(func() {
		if c := s.channels[channelID]; c != nil {
			c.messages = withoutMessage(c.messages, ts)
		}
	})
}

// RemoveBot takes the bot out of a channel, which then answers not_in_channel or, if private, channel_not_found.
func (s *Server) RemoveBot(channelID string) {
	s.change(func() {
		if c := s.channels[channelID]; c != nil {
			c.botRemoved = true
		}
	})
}

// SetArchived archives a channel, or brings it back. An archived one can be read, but takes no message or edit.
func (s *Server) SetArchived(channelID string, archived bool) {
	s.change(func() { s.channels[channelID].archived = archived })
}

func withoutMessage(messages []Message, ts string) []Message {
	return slices.DeleteFunc(messages, func(m Message) bool { return m.TS == ts })
}

// wireMessage is a message in a reply or a payload.
type wireMessage struct {
	Type     string          `json:"type"`
	User     string          `json:"user"`
	BotID    string          `json:"bot_id"`
	TS       string          `json:"ts"`
	ThreadTS string          `json:"thread_ts,omitempty"`
	Text     string          `json:"text"`
	Blocks   json.RawMessage `json:"blocks,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	Files    []wireFile      `json:"files,omitempty"`
}

func (m Message) wire() *wireMessage {
	w := &wireMessage{
		Type: "message", User: BotUserID, BotID: BotID,
		TS: m.TS, ThreadTS: m.ThreadTS, Text: m.Text, Blocks: m.Blocks, Metadata: m.Metadata,
	}
	if f := m.File; f != nil {
		w.Files = []wireFile{{ID: f.ID, Title: f.Title}}
	}
	return w
}
