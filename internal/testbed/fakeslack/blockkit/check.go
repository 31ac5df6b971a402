package blockkit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Slack does not say in what unit it counts, so every length here is in UTF-8
// bytes after escaping, the strictest reading.
const (
	maxMessageBlocks = 50
	maxMessageText   = 12_000
	maxViewBlocks    = 100
	maxViewBytes     = 250_000
	maxText          = 3000
	maxID            = 255
)

// Error says why Slack would refuse some content.
type Error struct {
	Code     string // as the Web API names it
	Problems []string
}

func (e *Error) Error() string { return e.Code + ": " + strings.Join(e.Problems, "; ") }

// ParseMessage decodes and checks the blocks of a message. Its error is an *Error.
func ParseMessage(data []byte) ([]Block, error) {
	var blocks []Block
	if err := json.Unmarshal(data, &blocks); err != nil {
		return nil, &Error{"invalid_blocks_format", []string{err.Error()}}
	}
	var c checker
	c.blocks(blocks, maxMessageBlocks)
	if len(c.problems) > 0 {
		return nil, &Error{"invalid_blocks", c.problems}
	}
	if c.textBytes > maxMessageText {
		problem := fmt.Sprintf("the blocks hold %d bytes of text, at most %d", c.textBytes, maxMessageText)
		return nil, &Error{"msg_blocks_too_long", []string{problem}}
	}
	return blocks, nil
}

// ParseView decodes and checks a view whose type must be kind, "modal" or
// "home". Its error is an *Error.
func ParseView(data []byte, kind string) (View, error) {
	if len(data) > maxViewBytes {
		return View{}, &Error{"view_too_large", []string{fmt.Sprintf("%d bytes, at most %d", len(data), maxViewBytes)}}
	}
	var v View
	if err := json.Unmarshal(data, &v); err != nil {
		return View{}, &Error{"invalid_arguments", []string{err.Error()}}
	}
	var c checker
	c.oneOf("type", v.Type, kind)
	c.length("private_metadata", v.PrivateMetadata, 0, maxText)
	c.length("callback_id", v.CallbackID, 0, maxID)
	c.length("external_id", v.ExternalID, 0, maxID)
	c.count("blocks", len(v.Blocks), 1, maxViewBlocks)
	c.blocks(v.Blocks, len(v.Blocks))
	if kind == "modal" {
		c.plain("title", v.Title, 24)
		c.optionalPlain("close", v.Close, 24)
		c.optionalPlain("submit", v.Submit, 24)
		if v.Submit == nil && slices.ContainsFunc(v.Blocks, func(b Block) bool { return b.Type == "input" }) {
			c.fail("submit", "required with an input block")
		}
	}
	if len(c.problems) > 0 {
		return View{}, &Error{"invalid_arguments", c.problems}
	}
	return v, nil
}

type checker struct {
	problems  []string
	textBytes int
}

func (c *checker) blocks(blocks []Block, limit int) {
	c.count("blocks", len(blocks), 0, limit)
	ids := map[string]bool{}
	for i, b := range blocks {
		at := index("blocks", i)
		c.id(at+"/block_id", b.ID, ids)
		c.block(at, b)
	}
}

func (c *checker) block(at string, b Block) {
	switch b.Type {
	case "divider":
	case "header":
		c.plain(at+"/text", b.Text, 150)
	case "section":
		c.section(at, b)
	case "context":
		c.count(at+"/elements", len(b.Context), 1, 10)
		for i, t := range b.Context {
			c.text(index(at+"/elements", i), &t, maxText)
		}
	case "actions":
		c.count(at+"/elements", len(b.Actions), 1, 25)
		ids := map[string]bool{}
		for i, e := range b.Actions {
			c.button(index(at+"/elements", i), e, ids)
		}
	case "input":
		c.input(at, b)
	case "rich_text":
		c.filled(at+"/elements", len(b.Rich))
		for i, part := range b.Rich {
			c.richText(index(at+"/elements", i), part)
		}
	default:
		c.fail(at, "unsupported block type %q", b.Type)
	}
}

func (c *checker) section(at string, b Block) {
	if b.Text != nil || b.Fields == nil {
		c.text(at+"/text", b.Text, maxText)
	}
	if b.Fields != nil {
		c.count(at+"/fields", len(b.Fields), 1, 10)
	}
	for i, field := range b.Fields {
		c.text(index(at+"/fields", i), &field, 2000)
	}
	if b.Accessory != nil {
		c.button(at+"/accessory", *b.Accessory, map[string]bool{})
	}
}

func (c *checker) button(at string, e Element, ids map[string]bool) {
	c.oneOf(at+"/type", e.Type, "button")
	c.id(at+"/action_id", e.ActionID, ids)
	c.plain(at+"/text", e.Text, 75)
	c.length(at+"/value", e.Value, 0, 2000)
	c.length(at+"/url", e.URL, 0, maxText)
	c.length(at+"/accessibility_label", e.AccessibilityLabel, 0, 75)
	c.oneOf(at+"/style", e.Style, "", "primary", "danger")
	if q := e.Confirm; q != nil {
		c.plain(at+"/confirm/title", q.Title, 100)
		c.text(at+"/confirm/text", q.Text, 300)
		c.plain(at+"/confirm/confirm", q.Confirm, 30)
		c.plain(at+"/confirm/deny", q.Deny, 30)
		c.oneOf(at+"/confirm/style", q.Style, "", "primary", "danger")
	}
}

func (c *checker) input(at string, b Block) {
	c.plain(at+"/label", b.Label, 2000)
	c.optionalPlain(at+"/hint", b.Hint, 2000)
	at += "/element"
	e := b.Element
	if e == nil {
		c.fail(at, "missing")
		return
	}
	c.oneOf(at+"/type", e.Type, "plain_text_input", "datetimepicker")
	if e.InitialDateTime != 0 {
		c.length(at+"/initial_date_time", fmt.Sprint(e.InitialDateTime), 10, 10) // seconds, and not milliseconds
	}
	c.length(at+"/action_id", e.ActionID, 0, maxID)
	c.optionalPlain(at+"/placeholder", e.Placeholder, 150)
	c.count(at+"/min_length", e.MinLength, 0, maxText)
	if e.MaxLength != 0 {
		c.count(at+"/max_length", e.MaxLength, e.MinLength, maxText)
	}
}

func (c *checker) richText(at string, r RichText) {
	if r.Type == "rich_text_list" {
		c.oneOf(at+"/style", r.Style, "bullet", "ordered")
		c.count(at+"/indent", r.Indent, 0, 8)
		c.filled(at+"/elements", len(r.Items))
		for i, item := range r.Items {
			c.oneOf(index(at+"/elements", i)+"/type", item.Type, "rich_text_section")
			c.richText(index(at+"/elements", i), item)
		}
		return
	}
	c.oneOf(at+"/type", r.Type, "rich_text_section", "rich_text_quote", "rich_text_preformatted")
	c.filled(at+"/elements", len(r.Inlines))
	for i, inline := range r.Inlines {
		c.inline(index(at+"/elements", i), inline)
	}
}

func (c *checker) inline(at string, e Inline) {
	c.textBytes += len(e.Text) + len(e.URL)
	switch e.Type {
	case "text":
		c.filled(at+"/text", len(e.Text))
	case "link":
		c.filled(at+"/url", len(e.URL))
	case "user":
		c.filled(at+"/user_id", len(e.UserID))
	case "channel":
		c.filled(at+"/channel_id", len(e.ChannelID))
	case "usergroup":
		c.filled(at+"/usergroup_id", len(e.GroupID))
	case "broadcast":
		c.oneOf(at+"/range", e.Range, "here", "channel", "everyone")
	case "emoji":
		c.filled(at+"/name", len(e.Name))
	case "date":
		c.filled(at+"/format", len(e.Format))
	default:
		c.fail(at, "unsupported element type %q", e.Type)
	}
}

func (c *checker) text(at string, t *Text, limit int) {
	if t == nil {
		c.fail(at, "missing")
		return
	}
	c.textBytes += len(t.Text)
	c.oneOf(at+"/type", t.Type, "plain_text", "mrkdwn")
	c.length(at, t.Text, 1, limit)
	if t.Type == "mrkdwn" && t.Emoji != nil {
		c.fail(at, "emoji is not allowed on mrkdwn")
	}
	if t.Type == "plain_text" && t.Verbatim {
		c.fail(at, "verbatim is not allowed on plain_text")
	}
}

func (c *checker) plain(at string, t *Text, limit int) {
	c.text(at, t, limit)
	if t != nil && t.Type == "mrkdwn" {
		c.fail(at, "must be plain_text")
	}
}

func (c *checker) optionalPlain(at string, t *Text, limit int) {
	if t != nil {
		c.plain(at, t, limit)
	}
}

func (c *checker) id(at, id string, seen map[string]bool) {
	c.length(at, id, 0, maxID)
	if id != "" && seen[id] {
		c.fail(at, "%q is used twice", id)
	}
	seen[id] = true
}

func (c *checker) length(at, s string, least, most int) {
	if len(s) < least || len(s) > most {
		c.fail(at, "%d bytes, must be %d to %d", len(s), least, most)
	}
}

func (c *checker) count(at string, n, least, most int) {
	if n < least || n > most {
		c.fail(at, "%d, must be %d to %d", n, least, most)
	}
}

func (c *checker) filled(at string, size int) {
	if size == 0 {
		c.fail(at, "empty")
	}
}

func (c *checker) oneOf(at, value string, allowed ...string) {
	if !slices.Contains(allowed, value) {
		c.fail(at, "%q, must be one of %q", value, allowed)
	}
}

func (c *checker) fail(at, format string, args ...any) {
	c.problems = append(c.problems, at+": "+fmt.Sprintf(format, args...))
}

func index(at string, i int) string { return fmt.Sprintf("%s/%d", at, i) }
