package fakeslack

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

const (
	maxPostedText  = 40_000
	maxUpdatedText = 4000
)

type messageReply struct {
	status
	Channel string       `json:"channel"`
	TS      string       `json:"ts"`
	Text    string       `json:"text"`
	Message *wireMessage `json:"message"`
}

func (m Message) reply() messageReply {
	return messageReply{success, m.Channel, m.TS, m.Text, m.wire()}
}

// destination is writable for the methods that post, which alone take a #name too.
func (s *Server) destination(idOrName string) (*channel, error) {
	for _, c := range s.channels {
		if idOrName == "#"+c.Name {
			return s.writable(c.ID)
		}
	}
	return s.writable(idOrName)
}

func (s *Server) postMessage(args url.Values) (any, error) {
	c, err := s.destination(args.Get("channel"))
	if err != nil {
		return nil, err
	}
	m, err := s.compose(args, maxPostedText)
	if err != nil {
		return nil, err
	}
	if err := s.place(&m, c, args.Get("thread_ts")); err != nil {
		return nil, err
	}
	m.Broadcast = m.ThreadTS != "" && isSet(args, "reply_broadcast")
	c.messages = append(c.messages, m)
	return m.reply(), nil
}

func (s *Server) postEphemeral(args url.Values) (any, error) {
	c, err := s.destination(args.Get("channel"))
	if err != nil {
		return nil, err
	}
	u, known := s.users[args.Get("user")]
	if !known {
		return nil, refusal("user_not_found")
	}
	if u.Deleted {
		return nil, refusal("user_not_in_channel")
	}
	m, err := s.compose(args, maxPostedText)
	if err != nil {
		return nil, err
	}
	if err := s.place(&m, c, args.Get("thread_ts")); err != nil {
		return nil, err
	}
	m.Ephemeral = true
	s.ephemerals[u.ID] = append(s.ephemerals[u.ID], m)
	return struct {
		status
		TS string `json:"message_ts"`
	}{success, m.TS}, nil
}

func (s *Server) updateMessage(args url.Values) (any, error) {
	c, err := s.joined(args.Get("channel"))
	if err != nil {
		return nil, err
	}
	if c.archived {
		return nil, refusal("is_inactive")
	}
	m := c.find(args.Get("ts"))
	if err := s.edit(m, args); err != nil {
		return nil, err
	}
	return m.reply(), nil
}

func (s *Server) deleteMessage(args url.Values) (any, error) {
	c, err := s.joined(args.Get("channel"))
	if err != nil {
		return nil, err
	}
	if c.find(args.Get("ts")) == nil {
		return nil, refusal("message_not_found")
	}
	c.messages = withoutMessage(c.messages, args.Get("ts"))
	return success, nil
}

func (s *Server) getPermalink(args url.Values) (any, error) {
	c, err := s.joined(args.Get("channel"))
	if err != nil {
		return nil, err
	}
	m := c.find(args.Get("message_ts"))
	if m == nil {
		return nil, refusal("message_not_found")
	}
	link := fmt.Sprintf("https://stand-in.slack.invalid/archives/%s/p%s", c.ID, strings.ReplaceAll(m.TS, ".", ""))
	if m.ThreadTS != "" {
		link += "?thread_ts=" + m.ThreadTS + "&cid=" + c.ID
	}
	return struct {
		status
		Channel   string `json:"channel"`
		Permalink string `json:"permalink"`
	}{success, c.ID, link}, nil
}

func (s *Server) joined(id string) (*channel, error) {
	c := s.channels[id]
	if c == nil || c.Private && c.botRemoved {
		return nil, refusal("channel_not_found")
	}
	if c.botRemoved {
		return nil, refusal("not_in_channel")
	}
	return c, nil
}

func (s *Server) writable(id string) (*channel, error) {
	c, err := s.joined(id)
	if err == nil && c.archived {
		return nil, refusal("is_archived")
	}
	return c, err
}

// place gives a new message its channel, thread and timestamp.
func (s *Server) place(m *Message, c *channel, threadTS string) error {
	if threadTS != "" {
		parent := c.find(threadTS)
		if parent == nil {
			threadTS = "" // Slack reports no error, and posts to the channel
		} else if parent.ThreadTS != "" {
			return fault("cannot_reply_to_message", "thread_ts names a reply, not its parent")
		}
	}
	m.Channel = c.ID
	m.ThreadTS = threadTS
	m.TS = s.newTS()
	return nil
}

// edit replaces the content of a stored message, which is nil if it has gone.
func (s *Server) edit(old *Message, args url.Values) error {
	if old == nil {
		return refusal("message_not_found")
	}
	m, err := s.compose(args, maxUpdatedText)
	if err != nil {
		return err
	}
	if old.hasRichText && !m.hasRichText {
		return fault("block_mismatch", "the edit drops the message's rich_text")
	}
	old.Text = m.Text
	old.text = m.text
	old.Blocks = m.Blocks
	old.blocks = m.blocks
	old.hasRichText = m.hasRichText
	if m.Metadata != nil {
		old.Metadata = m.Metadata
	}
	old.Edits++
	return nil
}

// compose checks the content among a call's arguments and lays it out.
func (s *Server) compose(args url.Values, maxText int) (Message, error) {
	for _, name := range []string{"attachments", "markdown_text"} {
		if value := args.Get(name); value != "" && value != "[]" {
			return Message{}, fault("invalid_arguments", "the stand-in does not support %s", name)
		}
	}
	m := Message{Text: args.Get("text")}
	if len(m.Text) > maxText {
		return Message{}, fault("msg_too_long", "text: %d bytes, at most %d", len(m.Text), maxText)
	}
	m.text = blockkit.Layout{blockkit.Mrkdwn{
		Names:     s.names,
		BareNames: isSet(args, "link_names") || args.Get("parse") == "full",
		BareURLs:  args.Get("parse") != "none",
		Unstyled:  args.Has("mrkdwn") && !isSet(args, "mrkdwn"),
	}.Draw(m.Text)}

	if raw := args.Get("blocks"); raw != "" {
		blocks, err := blockkit.ParseMessage([]byte(raw))
		if err != nil {
			return Message{}, err
		}
		if len(blocks) > 0 {
			m.Blocks = json.RawMessage(raw)
			m.blocks = s.names.Draw(blocks)
			m.hasRichText = slices.ContainsFunc(blocks, func(b blockkit.Block) bool { return b.Type == "rich_text" })
		}
	}
	if m.Text == "" && m.Blocks == nil {
		return Message{}, fault("no_text", "neither text nor blocks")
	}

	if raw := args.Get("metadata"); raw != "" {
		var meta metadata
		if json.Unmarshal([]byte(raw), &meta) != nil || meta.EventType == "" || meta.EventPayload == nil {
			return Message{}, fault("invalid_metadata_format", "metadata needs event_type and event_payload")
		}
		m.Metadata = json.RawMessage(raw)
	}
	return m, nil
}

type metadata struct {
	EventType    string                     `json:"event_type"`
	EventPayload map[string]json.RawMessage `json:"event_payload,omitempty"`
}
