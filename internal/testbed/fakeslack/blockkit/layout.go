package blockkit

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Kind says what a Node is.
type Kind string

// The kinds of Node.
const (
	KindHeader    Kind = "header"
	KindParagraph Kind = "paragraph"
	KindQuote     Kind = "quote"
	KindCode      Kind = "code"
	KindItem      Kind = "item"
	KindDivider   Kind = "divider"
	KindButton    Kind = "button"
	KindInput     Kind = "input"

	// These only hold children.
	KindText    Kind = "text"
	KindSection Kind = "section"
	KindFields  Kind = "fields"
	KindContext Kind = "context"
	KindActions Kind = "actions"
)

// Node is a piece of a Layout.
type Node struct {
	Kind     Kind    `json:"kind"`
	Spans    []Span  `json:"spans,omitempty"`
	Children Layout  `json:"children,omitempty"`
	Marker   string  `json:"marker,omitempty"` // an item's bullet or number
	Indent   int     `json:"indent,omitempty"`
	Button   *Button `json:"button,omitempty"`
	Input    *Input  `json:"input,omitempty"`
}

// Span is a run of text with all of Slack's syntax resolved.
type Span struct {
	Style
	Text    string `json:"text"`
	Link    string `json:"link,omitempty"`
	Mention bool   `json:"mention,omitempty"`
	Ping    string `json:"ping,omitempty"` // whom it notifies
}

// Button is a button and what a click on it sends.
type Button struct {
	Label    string    `json:"label"`
	Style    string    `json:"style,omitempty"`
	URL      string    `json:"url,omitempty"`
	Question *Question `json:"question,omitempty"`
	BlockID  string    `json:"blockId"`
	ActionID string    `json:"actionId"`
	Value    string    `json:"value,omitempty"`
}

// Question is a button's confirmation dialog.
type Question struct {
	Title string `json:"title"`
	Body  Layout `json:"body"`
	Yes   string `json:"yes"`
	No    string `json:"no"`
	Style string `json:"style,omitempty"`
}

// Input is a text field or, with DateTime, a picker whose values are written as RFC 3339 has it.
type Input struct {
	Label       string `json:"label"`
	Hint        string `json:"hint,omitempty"`
	Placeholder string `json:"placeholder,omitempty"`
	Initial     string `json:"initial,omitempty"`
	Multiline   bool   `json:"multiline,omitempty"`
	DateTime    bool   `json:"dateTime,omitempty"`
	Optional    bool   `json:"optional,omitempty"`
	MinLength   int    `json:"minLength,omitempty"`
	MaxLength   int    `json:"maxLength,omitempty"`
	BlockID     string `json:"blockId"`
	ActionID    string `json:"actionId"`
}

// Names gives the names of users and channels by id.
type Names map[string]string

// Draw lays out blocks that ParseMessage or ParseView accepted.
func (n Names) Draw(blocks []Block) Layout {
	var layout Layout
	for i, b := range blocks {
		// Slack makes up the ids that an app leaves out.
		b.ID = cmp.Or(b.ID, fmt.Sprintf("=b%d", i))
		layout = append(layout, n.block(b))
	}
	return layout
}

func (n Names) block(b Block) Node {
	switch b.Type {
	case "header":
		return Node{Kind: KindHeader, Spans: []Span{{Text: b.Text.String()}}}
	case "section":
		return n.section(b)
	case "context":
		return Node{Kind: KindContext, Children: n.texts(b.Context)}
	case "actions":
		row := Node{Kind: KindActions}
		for i, e := range b.Actions {
			row.Children = append(row.Children, n.button(b.ID, i, e))
		}
		return row
	case "input":
		e := b.Element
		initial := e.InitialValue
		if e.InitialDateTime != 0 {
			initial = time.Unix(e.InitialDateTime, 0).UTC().Format(time.RFC3339)
		}
		return Node{Kind: KindInput, Input: &Input{
			Label: b.Label.String(), Hint: b.Hint.String(), Placeholder: e.Placeholder.String(),
			Initial: initial, Multiline: e.Multiline, DateTime: e.Type == "datetimepicker", Optional: b.Optional,
			MinLength: e.MinLength, MaxLength: e.MaxLength,
			BlockID: b.ID, ActionID: cmp.Or(e.ActionID, "=a0"),
		}}
	case "rich_text":
		text := Node{Kind: KindText}
		for _, part := range b.Rich {
			text.Children = append(text.Children, n.richText(part)...)
		}
		return text
	default:
		return Node{Kind: KindDivider}
	}
}

func (n Names) section(b Block) Node {
	section := Node{Kind: KindSection}
	if b.Text != nil {
		section.Children = append(section.Children, n.text(*b.Text))
	}
	if b.Fields != nil {
		section.Children = append(section.Children, Node{Kind: KindFields, Children: n.texts(b.Fields)})
	}
	if b.Accessory != nil {
		section.Children = append(section.Children, n.button(b.ID, 0, *b.Accessory))
	}
	return section
}

func (n Names) texts(texts []Text) Layout {
	var layout Layout
	for _, t := range texts {
		layout = append(layout, n.text(t))
	}
	return layout
}

func (n Names) text(t Text) Node {
	if t.Type == "mrkdwn" {
		return Mrkdwn{Names: n, BareNames: !t.Verbatim, BareURLs: !t.Verbatim}.Draw(t.Text)
	}
	return Node{Kind: KindText, Children: Layout{{Kind: KindParagraph, Spans: []Span{{Text: t.String()}}}}}
}

// String returns a plain_text object as it is shown, and "" for nil.
func (t *Text) String() string {
	switch {
	case t == nil:
		return ""
	case t.Emoji != nil && !*t.Emoji:
		return entities.Replace(t.Text)
	default:
		return entities.Replace(withEmoji(t.Text))
	}
}

func (n Names) button(blockID string, position int, e Element) Node {
	b := &Button{
		Label: e.Text.String(), Style: e.Style, URL: e.URL, Value: e.Value,
		BlockID: blockID, ActionID: cmp.Or(e.ActionID, fmt.Sprintf("=a%d", position)),
	}
	if q := e.Confirm; q != nil {
		b.Question = &Question{
			Title: q.Title.String(), Body: Layout{n.text(*q.Text)},
			Yes: q.Confirm.String(), No: q.Deny.String(), Style: q.Style,
		}
	}
	return Node{Kind: KindButton, Button: b}
}

func (n Names) richText(r RichText) Layout {
	switch r.Type {
	case "rich_text_list":
		var items Layout
		for i, item := range r.Items {
			marker := "•"
			if r.Style == "ordered" {
				marker = fmt.Sprintf("%d.", r.Offset+i+1)
			}
			items = append(items, Node{Kind: KindItem, Marker: marker, Indent: r.Indent, Spans: n.inlines(item.Inlines)})
		}
		return items
	case "rich_text_quote":
		return Layout{{Kind: KindQuote, Spans: n.inlines(r.Inlines)}}
	case "rich_text_preformatted":
		return Layout{{Kind: KindCode, Spans: n.inlines(r.Inlines)}}
	default:
		return Layout{{Kind: KindParagraph, Spans: n.inlines(r.Inlines)}}
	}
}

func (n Names) inlines(inlines []Inline) []Span {
	spans := make([]Span, len(inlines))
	for i, e := range inlines {
		spans[i] = n.inline(e)
		spans[i].Style = e.Style
	}
	return spans
}

func (n Names) inline(e Inline) Span {
	switch e.Type {
	case "link":
		return Span{Text: cmp.Or(e.Text, e.URL), Link: e.URL}
	case "user", "usergroup", "broadcast":
		return n.mention(cmp.Or(e.UserID, e.GroupID, e.Range))
	case "channel":
		return n.channel(e.ChannelID)
	case "emoji":
		return Span{Text: withEmoji(":" + e.Name + ":")}
	case "date":
		return Span{Text: formatDate(e.Timestamp, e.Format), Link: e.URL}
	default:
		return Span{Text: e.Text}
	}
}

func (n Names) mention(id string) Span {
	return Span{Text: "@" + cmp.Or(n[id], id), Mention: true, Ping: id}
}

func (n Names) channel(id string) Span {
	return Span{Text: "#" + cmp.Or(n[id], id), Mention: true}
}

// Slack decodes these three entities and no others.
var entities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
