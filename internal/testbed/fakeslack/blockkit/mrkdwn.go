package blockkit

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mrkdwn reads Slack's markup. Syntax in angle brackets is live everywhere,
// code included, because Slack does not promise otherwise.
type Mrkdwn struct {
	Names     Names
	BareNames bool // @here and @name notify
	BareURLs  bool // URLs become links
	Unstyled  bool // *, _, ~, ` and > mean nothing
}

var (
	fence      = regexp.MustCompile("(?s)\n?```\n?(.+?)\n?```\n?")
	quoteMark  = regexp.MustCompile(`^(>|&gt;) ?`)
	bracketed  = regexp.MustCompile(`^<([^<>]+)>`)
	bareSyntax = regexp.MustCompile(`https?://[^\s<>]*[^\s<>.,;:!?)]|\B@[\w.-]*\w`)
)

// Draw lays out marked-up text.
func (m Mrkdwn) Draw(text string) Node {
	if m.Unstyled {
		return Node{Kind: KindText, Children: Layout{{Kind: KindParagraph, Spans: m.spans(text, Style{})}}}
	}
	var layout Layout
	done := 0
	for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
		layout = append(layout, m.paragraphs(text[done:at[0]])...)
		code := m
		code.Unstyled = true
		layout = append(layout, Node{Kind: KindCode, Spans: code.spans(text[at[2]:at[3]], Style{})})
		done = at[1]
	}
	return Node{Kind: KindText, Children: append(layout, m.paragraphs(text[done:])...)}
}

// paragraphs gathers neighbouring lines into paragraphs and quotes.
func (m Mrkdwn) paragraphs(text string) Layout {
	var layout Layout
	for line := range strings.Lines(text) {
		kind := KindParagraph
		if mark := quoteMark.FindString(line); mark != "" {
			kind = KindQuote
			line = line[len(mark):]
		}
		if len(layout) == 0 || layout[len(layout)-1].Kind != kind {
			layout = append(layout, Node{Kind: kind})
		}
		last := &layout[len(layout)-1]
		last.Spans = append(last.Spans, m.spans(line, Style{})...)
	}
	return layout
}

func (m Mrkdwn) spans(text string, style Style) []Span {
	var spans []Span
	done := 0
	for i := 0; i < len(text); {
		found, size := m.syntaxAt(text, i, style)
		if size == 0 {
			i++
			continue
		}
		spans = append(append(spans, m.words(text[done:i], style)...), found...)
		i += size
		done = i
	}
	return append(spans, m.words(text[done:], style)...)
}

// syntaxAt reads the brackets or styled run at text[i], and says how long it is.
func (m Mrkdwn) syntaxAt(text string, i int, style Style) (spans []Span, size int) {
	switch text[i] {
	case '<':
		match := bracketed.FindStringSubmatch(text[i:])
		if match == nil {
			return nil, 0
		}
		span := m.brackets(match[1])
		span.Style = style
		return []Span{span}, len(match[0])
	case '*':
		style.Bold = true
	case '_':
		style.Italic = true
	case '~':
		style.Strike = true
	case '`':
		style.Code = true
	default:
		return nil, 0
	}
	if m.Unstyled {
		return nil, 0
	}
	end, ok := closingMark(text, i)
	if !ok {
		return nil, 0
	}
	m.Unstyled = style.Code
	return m.spans(text[i+1:end], style), end + 1 - i
}

// closingMark finds the partner of the mark at text[open]. Marks inside a word
// do not count, which keeps snake_case upright.
func closingMark(text string, open int) (int, bool) {
	if before, _ := utf8.DecodeLastRuneInString(text[:open]); inWord(before) {
		return 0, false
	}
	for i := open + 2; i < len(text); i++ {
		switch text[i-1] {
		case '<':
			i += max(len(bracketed.FindString(text[i-1:]))-1, 0)
		case '\n':
			return 0, false
		}
		if i < len(text) && text[i] == text[open] {
			if after, _ := utf8.DecodeRuneInString(text[i+1:]); !inWord(after) {
				return i, true
			}
		}
	}
	return 0, false
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (m Mrkdwn) brackets(inside string) Span {
	target, label, _ := strings.Cut(entities.Replace(inside), "|")
	if id, ok := strings.CutPrefix(target, "#"); ok {
		return m.Names.channel(id)
	}
	if date, ok := strings.CutPrefix(target, "!date^"); ok {
		stamp, rest, _ := strings.Cut(date, "^")
		format, link, _ := strings.Cut(rest, "^")
		seconds, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil {
			return Span{Text: label}
		}
		return Span{Text: formatDate(seconds, format), Link: link}
	}
	for _, prefix := range []string{"@", "!subteam^", "!"} {
		if id, ok := strings.CutPrefix(target, prefix); ok {
			return m.Names.mention(id)
		}
	}
	return Span{Text: cmp.Or(label, target), Link: target}
}

// words reads text without explicit syntax, where Slack may still find names and URLs.
func (m Mrkdwn) words(text string, style Style) []Span {
	var spans []Span
	literal := func(s string) {
		if !m.Unstyled {
			s = withEmoji(s)
		}
		if s != "" {
			spans = append(spans, Span{Text: entities.Replace(s), Style: style})
		}
	}
	done := 0
	for _, at := range bareSyntax.FindAllStringIndex(text, -1) {
		if span, ok := m.bare(entities.Replace(text[at[0]:at[1]])); ok {
			literal(text[done:at[0]])
			span.Style = style
			spans = append(spans, span)
			done = at[1]
		}
	}
	literal(text[done:])
	return spans
}

func (m Mrkdwn) bare(word string) (Span, bool) {
	name, isName := strings.CutPrefix(word, "@")
	if !isName {
		return Span{Text: word, Link: word}, m.BareURLs
	}
	if name == "here" || name == "channel" || name == "everyone" {
		return m.Names.mention(name), m.BareNames
	}
	for id, known := range m.Names {
		if known == name {
			return m.Names.mention(id), m.BareNames
		}
	}
	return Span{}, false
}
