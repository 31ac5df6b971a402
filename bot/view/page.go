package view

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/policy/summary"
)

// All text that we did not write goes into rich_text, where mentions, links and styles are elements of their own.
// A string there is only ever a string, so nothing needs escaping and nothing can be forgotten.

// Limits are in UTF-8 bytes, the strictest reading of Slack's.
const (
	messageLimit = 11_000 // Slack refuses somewhere past 12,000
	nameLimit    = 160
	lineLimit    = 600
)

// span is a piece of a line.
type span struct {
	element slack.RichTextSectionElement
	size    int // in bytes
	width   int // in characters, as it is seen
	breaks  bool
}

func lineBreak() span {
	return span{element: slack.NewRichTextSectionTextElement("\n", nil), size: 1, breaks: true}
}

func styled(text string, limit int, style *slack.RichTextSectionTextStyle) span {
	text = clip(printable(text, ' '), limit)
	return span{element: slack.NewRichTextSectionTextElement(text, style), size: len(text), width: utf8.RuneCountInString(text)}
}

func plain(text string) span { return styled(text, lineLimit, nil) }
func name(text string) span  { return styled(text, nameLimit, nil) }

func plainf(format string, args ...any) span { return plain(fmt.Sprintf(format, args...)) }

func bold(text string) span {
	return styled(text, lineLimit, &slack.RichTextSectionTextStyle{Bold: true})
}

func code(text string) span {
	return styled(text, nameLimit, &slack.RichTextSectionTextStyle{Code: true})
}

// link is for addresses from GitHub or Slack, under a label of ours.
func link(url, label string) span {
	if !strings.HasPrefix(url, "http") || len(url) > lineLimit {
		return plain(label)
	}
	return span{element: slack.NewRichTextSectionLinkElement(url, label, nil), size: len(url) + len(label), width: len(label)}
}

func mention(user string) span {
	return span{element: slack.NewRichTextSectionUserElement(user, nil), size: len(user), width: len(user)}
}

func everyoneHere() span {
	return span{element: slack.NewRichTextSectionBroadcastElement("here"), size: len("here")}
}

// date shows a time in each reader's own zone.
func date(t time.Time) span {
	fallback := t.UTC().Format(utc)
	return span{
		element: slack.NewRichTextSectionDateElement(t.Unix(), dateFormat, nil, &fallback),
		size:    len(dateFormat) + len(fallback),
		width:   len(fallback),
	}
}

// page builds the blocks of a message or a view.
type page struct {
	blocks []slack.Block
	parts  []slack.RichTextElement // of the rich_text block being written
	size   int
	most   int // items to a list
	grave  int // items to a list of risks or destroys

	height int               // in lines of a phone
	kept   func(*page, bool) // what has yet to be drawn on the first screen
}

// graveItems is more than people read on a card, so that they see a risk or a destroy unless Slack has no room for it.
const graveItems = 40

// fit draws with ever shorter lists until the result fits in a message. The grave ones give way last.
func fit(most int, draw func(*page)) []slack.Block {
	for grave := max(most, graveItems); ; {
		p := &page{most: most, grave: grave}
		draw(p)
		p.paragraph()
		switch {
		case p.size <= messageLimit, most == 0 && grave == 0:
			return p.blocks
		case most > 1, grave == 0:
			most /= 2
		default:
			grave = grave * 3 / 4
		}
	}
}

func (p *page) section(spans []span) *slack.RichTextSection {
	section := slack.NewRichTextSection()
	for _, s := range spans {
		if s.size > 0 { // Slack refuses empty text
			section.Elements = append(section.Elements, s.element)
			p.size += s.size
		}
	}
	return section
}

// line adds a line of text.
func (p *page) line(spans ...span) {
	section := p.section(spans)
	if len(section.Elements) == 0 {
		return
	}
	p.makeRoom(heightOf(spans))
	if last, ok := p.lastPart().(*slack.RichTextSection); ok {
		last.Elements = append(append(last.Elements, slack.NewRichTextSectionTextElement("\n", nil)), section.Elements...)
		p.size++
		return
	}
	p.parts = append(p.parts, section)
}

func (p *page) lastPart() slack.RichTextElement {
	if len(p.parts) == 0 {
		return nil
	}
	return p.parts[len(p.parts)-1]
}

// list adds the first few items as bullets, then says how many more there are, and where.
func list[T any](p *page, items []T, where string, item func(T) []span) {
	listUpTo(p, p.most, items, where, item)
}

// graveList is list for risks and destroys.
func graveList(p *page, rows []summary.Row) { listUpTo(p, p.grave, rows, inThread, rowSpans) }

func listUpTo[T any](p *page, most int, items []T, where string, item func(T) []span) {
	shown := len(items)
	if shown > most+1 { // the line that stands for one more would take its place
		shown = most
	}
	lines := each(items[:shown], item)
	if rest := len(items) - shown; rest > 0 {
		lines = append(lines, []span{plainf("… and %d more%s", rest, where)})
	}
	bullets(p, lines, asDrawn)
}

func asDrawn(line []span) []span { return line }

// bullets adds all the items.
func bullets[T any](p *page, items []T, item func(T) []span) {
	var all *slack.RichTextList
	for i, it := range items {
		spans := item(it)
		if i > 0 && p.overflows(heightOf(spans)) {
			p.drawHeldBack(true)
			all = nil
		}
		if all == nil {
			all = slack.NewRichTextList(slack.RTEListBullet, 0)
			p.parts = append(p.parts, all)
		}
		p.height += heightOf(spans)
		all.Elements = append(all.Elements, p.section(spans))
	}
}

// quote adds a tool's own words, as it laid them out.
func (p *page) quote(text string, limit int) {
	text = clip(strings.TrimSpace(printable(text, '\n')), limit)
	if text != "" {
		p.makeRoom(1 + strings.Count(text, "\n") + len(text)/screenWidth)
		p.parts = append(p.parts, &slack.RichTextPreformatted{
			Type:     slack.RTEPreformatted,
			Elements: []slack.RichTextSectionElement{slack.NewRichTextSectionTextElement(text, nil)},
		})
		p.size += len(text)
	}
}

// paragraph leaves a gap.
func (p *page) paragraph() {
	if len(p.parts) > 0 {
		p.blocks = append(p.blocks, slack.NewRichTextBlock("", p.parts...))
		p.parts = nil
	}
}

func (p *page) block(b slack.Block) {
	p.paragraph()
	p.blocks = append(p.blocks, b)
}

func (p *page) header(text string) {
	text = clip(text, 150)
	p.size += len(text)
	p.height += 1 + 2*len(text)/screenWidth
	p.block(slack.NewHeaderBlock(label(text)))
}

// small adds grey print. It is mrkdwn, so it takes our own words only.
func (p *page) small(ours string) {
	p.size += len(ours)
	p.block(slack.NewContextBlock("", slack.NewTextBlockObject(slack.MarkdownType, ours, false, true)))
}

func label(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

// printable drops what could hide or reorder text, and turns each line break into newline.
func printable(text string, newline rune) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\u2028' || r == '\u2029':
			return newline
		case r == '\t':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		default:
			return r
		}
	}, text)
}

// clip cuts from the middle, since an address or an error ends with what tells it from others.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const gap = "…"
	end := (limit - len(gap)) / 3
	start := limit - len(gap) - end
	return strings.ToValidUTF8(text[:start], "") + gap + strings.ToValidUTF8(text[len(text)-end:], "")
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func count(n int, noun string) string { return summary.Count(n, noun) }

const (
	utc        = "2 Jan 15:04 UTC"
	dateFormat = "{date_short_pretty} {time}"
)

// when is date for small print.
func when(t time.Time) string {
	return fmt.Sprintf("<!date^%d^%s|%s>", t.Unix(), dateFormat, t.UTC().Format(utc))
}
