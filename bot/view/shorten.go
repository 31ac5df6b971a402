package view

import (
	"iter"
	"slices"
	"strings"

	"github.com/slack-go/slack"
)

// cut is how much a shortened message keeps: the items of each list, and the bytes of each piece of text.
type cut struct{ items, bytes int }

// Versions yields the message, and then ever shorter ones, since Slack does not publish the length that it refuses.
// Each keeps every heading, line and button, but for Approve all.
func (m Message) Versions() iter.Seq[Message] {
	return func(yield func(Message) bool) {
		if !yield(m) {
			return
		}
		for _, c := range []cut{{items: 3, bytes: 400}, {items: 1, bytes: 160}, {items: 0, bytes: 60}} {
			if !yield(c.message(m)) {
				return
			}
		}
	}
}

func (c cut) message(m Message) Message {
	// Approve all covers only what its card shows in full.
	isApproveAll := func(b slack.Block) bool { return strings.HasPrefix(b.ID(), approveAllBlock) }
	p := &page{blocks: slices.DeleteFunc(each(m.Blocks, c.block), isApproveAll)}
	p.small("Shortened, as Slack refused its length. A run's thread has its preview in full.")
	m.Blocks = p.blocks
	m.Text = clip(m.Text, c.bytes)
	return m
}

func (c cut) block(block slack.Block) slack.Block {
	if text, ok := block.(*slack.RichTextBlock); ok {
		return slack.NewRichTextBlock(text.BlockID, each(text.Elements, c.part)...)
	}
	return block
}

func (c cut) part(part slack.RichTextElement) slack.RichTextElement {
	switch part := part.(type) {
	case *slack.RichTextSection:
		return slack.NewRichTextSection(each(part.Elements, c.piece)...)
	case *slack.RichTextPreformatted:
		return &slack.RichTextPreformatted{Type: part.Type, Elements: each(part.Elements, c.piece)}
	case *slack.RichTextList:
		items := each(part.Elements, c.part)
		if len(items) > c.items+1 { // no count, since the last item may itself stand for many
			items = slices.Replace(items, c.items, len(items), slack.RichTextElement(slack.NewRichTextSection(plain("… and more").element)))
		}
		return slack.NewRichTextList(part.Style, part.Indent, items...)
	default:
		return part
	}
}

func (c cut) piece(piece slack.RichTextSectionElement) slack.RichTextSectionElement {
	if text, ok := piece.(*slack.RichTextSectionTextElement); ok {
		return slack.NewRichTextSectionTextElement(clip(text.Text, c.bytes), text.Style)
	}
	return piece
}
