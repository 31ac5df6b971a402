package view

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

func TestEachVersionIsShorterAndKeepsHeadingsAndButtons(t *testing.T) {
	m := say("prod", func(p *page) {
		p.line(bold("12 to destroy"))
		list(p, slices.Repeat([]string{strings.Repeat("é", 250)}, 12), "", func(item string) []span { return []span{plain(item)} })
		p.quote(strings.Repeat("log ", 500), threadQuote)
		p.block(slack.NewActionBlock("", slack.NewButtonBlockElement("approve", "1", label("Approve"))))
	})
	var sizes []int
	last := math.MaxInt
	for version := range m.Versions() {
		sent, _ := json.Marshal(version.Blocks)
		if _, err := blockkit.ParseMessage(sent); err != nil {
			t.Error(err)
		}
		text := string(sent)
		if len(text) >= last || !strings.Contains(text, "12 to destroy") || !strings.Contains(text, "Approve") ||
			strings.Contains(text, "Shortened") != (len(sizes) > 0) {
			t.Errorf("after %v bytes: %s", sizes, text)
		}
		last = len(text)
		sizes = append(sizes, last)
	}
	if last > sizes[0]/5 {
		t.Errorf("the sizes are %v", sizes)
	}
}
