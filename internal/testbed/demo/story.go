package demo

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// patience bounds a chapter. It is reached only when something is wrong.
const patience = 3 * time.Minute

// Tell tells the story on a terminal. It is an error if anything turns out otherwise than it is told.
func Tell(ctx context.Context, out Terminal, log *slog.Logger) error {
	return run(ctx, log, func(d *demo) error {
		out.progress.Set("")
		out.introduce(d)
		s := newStory(d, out)
		for i, chapter := range chapters {
			out.heading(fmt.Sprintf("%d. %s", i+1, chapter.title))
			if err := s.tell(ctx, chapter.tell); err != nil {
				return fmt.Errorf("the demo went wrong in %q: %w", chapter.title, err)
			}
		}
		out.heading("Every outcome above was checked")
		out.paragraph(terminal.Plain, "To press the buttons yourself, run `plangate demo --web` or `make demo-web`.")
		return nil
	})
}

// story has the steps from which chapters are written. After a step fails, the others do nothing.
type story struct {
	*demo
	out Terminal
	ctx context.Context // the chapter's
	err error

	current stage.Card       // the card or drift report that is being talked about
	lastRun map[string]int64 // of each environment, as shown
	reports int              // how many have been shown
	disks   disks            // as they were last shown
}

func newStory(d *demo, out Terminal) *story {
	return &story{demo: d, out: out, lastRun: map[string]int64{}}
}

func (s *story) tell(ctx context.Context, chapter func(*story)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.ctx = ctx
	chapter(s)
	return s.err
}

func (s *story) step(do func() error) {
	if s.err == nil {
		s.err = do()
	}
}

// waitsFor shows what the story is waiting for, until done is called.
func (s *story) waitsFor(what string) (done func()) {
	s.out.progress.Set("Waiting for " + what)
	return func() { s.out.progress.Set("") }
}

func (s *story) say(text string) {
	if s.err == nil {
		s.out.paragraph(terminal.Plain, text)
	}
}

// happen has someone cause an event.
func (s *story) happen(who string, do deed) {
	s.step(func() (err error) {
		told, err := do(s.demo, s.ctx, who)
		if err == nil {
			s.say(told)
		}
		return err
	})
}

// card shows an environment's next card once it has come to rest, and expects that state and those phrases.
// A resting card still follows the environments before it, so the phrases are waited for too.
func (s *story) card(env string, state policy.State, phrases ...string) {
	s.step(func() error {
		defer s.waitsFor("the preview of " + env)()
		_, err := s.AwaitCard(s.ctx, func(c stage.Card) bool {
			if c.Env != env || c.Run <= s.lastRun[env] || !c.Resting() {
				return false
			}
			s.current = c
			return c.State != state || s.expect(state, phrases...) == nil
		})
		if s.current.Env != env || s.current.Run <= s.lastRun[env] {
			return err
		}
		s.lastRun[env] = s.current.Run
		s.out.box("#deploys", tint(s.current.State), s.current.Plain())
		return s.expect(state, phrases...)
	})
}

// report shows the next message in #drift, and expects those phrases.
func (s *story) report(border terminal.Style, phrases ...string) {
	s.step(func() error {
		defer s.waitsFor("the drift check")()
		reports := func() []fakeslack.Message { return s.Slack.Messages(stage.DriftChannel) }
		if err := s.Slack.Wait(s.ctx, func() bool { return len(reports()) > s.reports }); err != nil {
			return fmt.Errorf("no drift report came: %w", err)
		}
		s.current = stage.Card{Message: reports()[s.reports]}
		s.reports++
		s.out.box("#drift", border, s.current.Plain())
		return says("the report", s.current.Plain(), phrases...)
	})
}

// edited waits for the card to gain a phrase, and shows the line that has it.
func (s *story) edited(phrase string) {
	s.step(func() (err error) {
		run := s.current.Run
		s.current, err = s.AwaitCard(s.ctx, func(c stage.Card) bool { return c.Run == run && strings.Contains(c.Plain(), phrase) })
		for line := range strings.Lines(s.current.Plain()) {
			if strings.Contains(line, phrase) {
				s.say("The card now says: " + strings.TrimSpace(line))
			}
		}
		return err
	})
}

func (s *story) expect(state policy.State, phrases ...string) error {
	if s.current.State != state {
		return fmt.Errorf("run %d is %s, and should be %s", s.current.Run, s.current.State, state)
	}
	return says("the card", s.current.Plain(), phrases...)
}

func says(what, text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("%s should say %q, and says %q", what, phrase, text)
		}
	}
	return nil
}

func (s *story) click(who, button string) {
	s.step(func() error {
		s.out.paragraph(terminal.Bold, fmt.Sprintf("%s presses %s.", who, button))
		return s.Slack.Click(s.ctx, stage.SlackID(who), s.current.Message, button)
	})
}

// refused presses a button, and expects a refusal that gives this reason.
func (s *story) refused(who, button, why string) { s.answered(who, button, terminal.Red, why) }

// answered presses a button, and expects a private answer with this phrase.
func (s *story) answered(who, button string, border terminal.Style, phrase string) {
	s.hears(who, border, phrase, func() { s.click(who, button) })
}

// hears expects someone to get a private answer with this phrase for what they do.
func (s *story) hears(who string, border terminal.Style, phrase string, do func()) {
	answers := func() []fakeslack.Message { return s.Slack.Ephemerals(stage.SlackID(who)) }
	before := len(answers())
	do()
	s.step(func() error {
		if err := s.Slack.Wait(s.ctx, func() bool { return len(answers()) > before }); err != nil {
			return fmt.Errorf("%s got no answer: %w", who, err)
		}
		answer := answers()[before].Plain()
		s.out.box("only "+who+" sees this", border, answer)
		return says("the answer", answer, phrase)
	})
}

// fillIn shows the modal that a click opened, and submits it.
func (s *story) fillIn(who string, values ...string) {
	s.step(func() error {
		var modal fakeslack.View
		err := s.Slack.Wait(s.ctx, func() (open bool) {
			modal, open = s.Slack.Modal(stage.SlackID(who))
			return open
		})
		if err != nil {
			return fmt.Errorf("no form opened: %w", err)
		}
		s.out.box("a form opens", terminal.Yellow, modal.Plain())
		s.out.paragraph(terminal.Bold, fmt.Sprintf(`%s types "%s".`, who, strings.Join(values, `" and "`)))
		mistakes, err := s.Slack.Submit(s.ctx, stage.SlackID(who), values...)
		if len(mistakes) > 0 {
			return fmt.Errorf("the form was refused: %s", strings.Join(mistakes, " "))
		}
		return err
	})
}

// applied waits for the run to end, shows the result in its thread, and expects success.
func (s *story) applied() {
	s.step(func() (err error) {
		defer s.waitsFor("the apply")()
		run := s.current.Run
		s.current, err = s.AwaitCard(s.ctx, func(c stage.Card) bool { return c.Run == run && !c.State.Open() })
		if err != nil {
			return err
		}
		if err := s.expect(policy.Applied); err != nil {
			s.out.box("#deploys", terminal.Red, s.current.Plain())
			return err
		}
		var thread []string
		err = s.Slack.Wait(s.ctx, func() bool {
			thread = nil
			for _, reply := range s.Slack.Thread(s.current.Channel, s.current.TS) {
				if reply.File != nil {
					thread = append(thread, "📎 "+reply.File.Title)
				} else {
					thread = append(thread, reply.Plain())
				}
			}
			return slices.ContainsFunc(thread, func(reply string) bool { return strings.Contains(reply, "Applied.") })
		})
		s.out.box("the card's thread", terminal.Green, strings.Join(thread, "\n"))
		return err
	})
}

// untouched expects the servers to be as they were last shown.
func (s *story) untouched() {
	s.step(func() error {
		if changes := s.datacenter.read().changesSince(s.disks); len(changes) > 0 {
			return fmt.Errorf("the servers changed with no approval: %s", strings.Join(changes, "; "))
		}
		s.out.paragraph(terminal.Cyan, "On disk: nothing has changed.")
		return nil
	})
}

// changed shows what happened to the servers, and expects these files to hold these phrases.
func (s *story) changed(want disks) {
	s.step(func() error {
		before := s.disks
		s.disks = s.datacenter.read()
		s.out.paragraph(terminal.Cyan, "On disk:\n  "+strings.Join(s.disks.changesSince(before), "\n  "))
		for _, path := range slices.Sorted(maps.Keys(want)) {
			if err := says(path, s.disks[path], want[path]); err != nil {
				return err
			}
		}
		return nil
	})
}
