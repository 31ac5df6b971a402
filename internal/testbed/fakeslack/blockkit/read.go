package blockkit

import (
	"slices"
	"strings"
)

// Layout is content as a person sees it, from top to bottom.
type Layout []Node

// Plain returns the layout as lines of text, with buttons in brackets.
func (l Layout) Plain() string { return l.join("\n") }

func (l Layout) join(separator string) string {
	parts := make([]string, len(l))
	for i, n := range l {
		parts[i] = n.plain()
	}
	return strings.Join(parts, separator)
}

func (n Node) plain() string {
	var spans strings.Builder
	for _, s := range n.Spans {
		spans.WriteString(s.Text)
	}
	text := strings.TrimSuffix(spans.String(), "\n")
	switch n.Kind {
	case KindHeader, KindParagraph, KindCode:
		return text
	case KindQuote:
		return "│ " + strings.ReplaceAll(text, "\n", "\n│ ")
	case KindItem:
		return strings.Repeat("  ", n.Indent) + n.Marker + " " + text
	case KindDivider:
		return "───"
	case KindButton:
		return "[ " + n.Button.Label + " ]"
	case KindInput:
		return strings.TrimSpace(n.Input.Label + "\n" + n.Input.Hint)
	case KindContext, KindActions:
		return n.Children.join("  ")
	default:
		return n.Children.Plain()
	}
}

// Buttons returns the buttons in reading order.
func (l Layout) Buttons() []Button {
	var buttons []Button
	l.walk(func(n Node) {
		if n.Button != nil {
			buttons = append(buttons, *n.Button)
		}
	})
	return buttons
}

// Inputs returns the text fields in reading order.
func (l Layout) Inputs() []Input {
	var inputs []Input
	l.walk(func(n Node) {
		if n.Input != nil {
			inputs = append(inputs, *n.Input)
		}
	})
	return inputs
}

// Pings returns whom the layout notifies, sorted, each once: ids of users and
// groups, "channel", "here" and "everyone".
func (l Layout) Pings() []string {
	var pings []string
	l.walk(func(n Node) {
		for _, s := range n.Spans {
			pings = append(pings, s.Ping)
		}
	})
	return distinct(pings)
}

// Links returns the targets of links and buttons, sorted, each once.
func (l Layout) Links() []string {
	var links []string
	l.walk(func(n Node) {
		for _, s := range n.Spans {
			links = append(links, s.Link)
		}
		if b := n.Button; b != nil {
			links = append(links, b.URL)
			if b.Question != nil {
				links = append(links, b.Question.Body.Links()...)
			}
		}
	})
	return distinct(links)
}

func (l Layout) walk(visit func(Node)) {
	for _, n := range l {
		visit(n)
		n.Children.walk(visit)
	}
}

func distinct(values []string) []string {
	values = slices.DeleteFunc(values, func(v string) bool { return v == "" })
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
