package blockkit

import "encoding/json"

// Block is one block of a message or a view.
type Block struct {
	Type      string   `json:"type"`
	ID        string   `json:"block_id"`
	Text      *Text    `json:"text"`
	Fields    []Text   `json:"fields"`
	Accessory *Element `json:"accessory"`
	Label     *Text    `json:"label"`
	Hint      *Text    `json:"hint"`
	Element   *Element `json:"element"`
	Optional  bool     `json:"optional"`

	// Which of these "elements" fills depends on Type.
	Context []Text     `json:"-"`
	Actions []Element  `json:"-"`
	Rich    []RichText `json:"-"`
}

// UnmarshalJSON decodes "elements" according to the block's type.
func (b *Block) UnmarshalJSON(data []byte) error {
	type fields Block
	wire := struct {
		*fields
		Elements json.RawMessage `json:"elements"`
	}{fields: (*fields)(b)}
	if err := json.Unmarshal(data, &wire); err != nil || wire.Elements == nil {
		return err
	}
	switch b.Type {
	case "context":
		return json.Unmarshal(wire.Elements, &b.Context)
	case "actions":
		return json.Unmarshal(wire.Elements, &b.Actions)
	case "rich_text":
		return json.Unmarshal(wire.Elements, &b.Rich)
	}
	return nil
}

// Text is a plain_text or mrkdwn object.
type Text struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitempty"`
	Verbatim bool   `json:"verbatim,omitempty"`
}

// Element is a button, a text input or a datetime picker.
type Element struct {
	Type     string `json:"type"`
	ActionID string `json:"action_id"`

	Text               *Text    `json:"text"`
	Value              string   `json:"value"`
	URL                string   `json:"url"`
	Style              string   `json:"style"`
	AccessibilityLabel string   `json:"accessibility_label"`
	Confirm            *Confirm `json:"confirm"`

	Placeholder  *Text  `json:"placeholder"`
	InitialValue string `json:"initial_value"`
	Multiline    bool   `json:"multiline"`
	MinLength    int    `json:"min_length"`
	MaxLength    int    `json:"max_length"`

	InitialDateTime int64 `json:"initial_date_time"`
}

// Confirm is the question that Slack asks before it sends a click.
type Confirm struct {
	Title   *Text  `json:"title"`
	Text    *Text  `json:"text"`
	Confirm *Text  `json:"confirm"`
	Deny    *Text  `json:"deny"`
	Style   string `json:"style"`
}

// RichText is a section, list, quote or preformatted part of a rich_text block.
type RichText struct {
	Type   string `json:"type"`
	Style  string `json:"style"`
	Indent int    `json:"indent"`
	Offset int    `json:"offset"`

	// A list has Items; the others have Inlines.
	Items   []RichText `json:"-"`
	Inlines []Inline   `json:"-"`
}

// UnmarshalJSON decodes "elements" according to the part's type.
func (r *RichText) UnmarshalJSON(data []byte) error {
	type fields RichText
	wire := struct {
		*fields
		Elements json.RawMessage `json:"elements"`
	}{fields: (*fields)(r)}
	if err := json.Unmarshal(data, &wire); err != nil || wire.Elements == nil {
		return err
	}
	if r.Type == "rich_text_list" {
		return json.Unmarshal(wire.Elements, &r.Items)
	}
	return json.Unmarshal(wire.Elements, &r.Inlines)
}

// Inline is a run of text, a link, a mention, an emoji or a date in rich text.
type Inline struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Style     Style  `json:"style"`
	URL       string `json:"url"`
	UserID    string `json:"user_id"`
	ChannelID string `json:"channel_id"`
	GroupID   string `json:"usergroup_id"`
	Range     string `json:"range"`
	Name      string `json:"name"`
	Timestamp int64  `json:"timestamp"`
	Format    string `json:"format"`
}

// Style is how a run of text is set.
type Style struct {
	Bold   bool `json:"bold,omitempty"`
	Italic bool `json:"italic,omitempty"`
	Strike bool `json:"strike,omitempty"`
	Code   bool `json:"code,omitempty"`
}

// View is a modal or a Home tab.
type View struct {
	Type            string  `json:"type"`
	Title           *Text   `json:"title"`
	Submit          *Text   `json:"submit"`
	Close           *Text   `json:"close"`
	Blocks          []Block `json:"blocks"`
	CallbackID      string  `json:"callback_id"`
	ExternalID      string  `json:"external_id"`
	PrivateMetadata string  `json:"private_metadata"`
}
