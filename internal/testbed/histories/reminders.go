package histories

import (
	"fmt"
	"slices"
	"time"
)

// The settings of a QuickGate, and how long before the expiry its last reminder comes.
const (
	Remind   = 4 * time.Hour
	Expires  = 100 * time.Hour
	lastCall = time.Hour
)

// linger leaves a new card alone until it has been recalled twice, and then it is taken up or expires.
func (p *player) linger() error {
	before := p.gate.Card().Run
	if err := p.edit(); err != nil {
		return err
	}
	card := p.gate.Card()
	if card.Run == before || p.frozen || !slices.Contains(card.Buttons, "Discard") {
		return nil
	}
	if err := p.press(hider, "Identify", "nobody"); err != nil {
		return err
	}
	left := Expires
	if slices.Contains(card.Buttons, "Approve") && pick(p, true, false) { // under a freeze, nobody could act
		left -= 2 * Remind
		p.toggleFreeze()
		if err := p.remindedAfter(2*Remind, 0); err != nil {
			return err
		}
		p.toggleFreeze()
	}
	for sent, wait := range []time.Duration{Remind, left - Remind - lastCall} {
		if err := p.remindedAfter(wait-time.Minute, sent); err != nil {
			return err
		}
		if err := p.remindedAfter(time.Minute, sent+1); err != nil {
			return err
		}
	}
	if pick(p, true, false) {
		return p.remindedAfter(lastCall, 2)
	}
	return p.onlyTheRemindedCanAct(p.quick.Reminders()[1])
}

func (p *player) remindedAfter(d time.Duration, want int) error {
	if err := p.pass(d, 0); err != nil {
		return err
	}
	if got := len(p.quick.Reminders()); got != want {
		return fmt.Errorf("the card has had %d reminders, where %d are due", got, want)
	}
	return nil
}

func (p *player) onlyTheRemindedCanAct(reminded []string) error {
	button := "Approve"
	if slices.Contains(p.gate.Card().Buttons, "Accept") {
		button = "Accept"
	}
	who := pick(p, People...)
	taken, err := p.try(who, button, "")
	if err == nil && taken != slices.Contains(reminded, who) {
		return fmt.Errorf("%v were reminded, and the %s of %s counted: %t", reminded, button, who, taken)
	}
	return err
}
