package view

import (
	"fmt"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// Message is what Slack is sent. Text is shown in notifications, and holds our own words only.
type Message struct {
	Text   string
	Blocks []slack.Block
	// Metadata lets other programs follow a card without reading its words.
	Metadata *slack.SlackMetadata
	Resend   bool `json:"-"` // sent even if it has not changed, which is how a deletion comes to light
}

// Links holds the address of each run's card, by run.
type Links map[int64]string

func (l Links) to(run int64) span { return link(l[run], fmt.Sprintf("run %d", run)) }

func say(notification string, draw func(*page)) Message {
	return Message{Text: notification, Blocks: fit(threadItems, draw)}
}

// Announcement is for an event that belongs to no card, or that must not stay in a thread.
func Announcement(e *storage.Event, links Links) Message {
	if e.Action != policy.BreakGlass {
		return say(e.Env+" · notice", func(p *page) { p.line(bold(e.Env+" · "), styled(e.Text, threadQuote, nil)) })
	}
	return say(e.Env+" · glass broken by "+e.By, func(p *page) {
		p.line(everyoneHere(), bold(fmt.Sprintf(" 🚨 %s broke the glass on %s, for ", e.By, e.Env)), links.to(e.Run))
		p.line(plain("Reason: "), styled(e.Text, threadQuote, nil))
		p.line(plain(setAside))
	})
}

// Answer is for one person's eyes.
func Answer(text string) Message {
	return say("plangate has answered you", func(p *page) { p.line(styled(text, threadQuote, nil)) })
}

// Moved takes the place of a message that was posted anew at another address.
func Moved(env, what, address string) Message {
	m := say(env+" · moved", func(p *page) { p.line(bold(env+" · "), plain(what+" has moved: "), link(address, "see it there")) })
	m.Metadata = &slack.SlackMetadata{EventType: "plangate_moved", EventPayload: map[string]any{"env": env}}
	return m
}

// UploadFailed takes the place of a file in a run's thread.
func UploadFailed(title string, run int64, err error) Message {
	return say("A file could not be uploaded", func(p *page) {
		p.line(plainf("%s could not be uploaded (%v). On the server, plangate show %d and plangate logs %[3]d print it.", title, err, run))
	})
}
