package histories

import (
	"errors"
	"fmt"
	"slices"
)

// outage applies an edit while the spare host is down, and then catches that host up.
func (p *player) outage() error {
	if err := p.everyoneHelps(); err != nil {
		return err
	}
	if err := p.goOnWithoutSpare(); err != nil {
		return err
	}
	if err := pick(p, p.rename, p.renameBranch, p.leaveEditUnapplied, nothing)(); err != nil {
		return err
	}
	return p.catchUp()
}

func (p *player) setSpareDown(down bool) {
	p.tell("the spare host is down: %t", down)
	p.quick.SetSpareDown(down)
}

func (p *player) goOnWithoutSpare() error {
	before := p.gate.Infrastructure()
	p.setSpareDown(true)
	author := p.land(p.editShared).Author
	if err := errors.Join(p.allPress(), p.press(author, "Waive", ""), p.allPress()); err != nil {
		return err
	}
	if !p.gate.Infrastructure().Equal(before) {
		return errors.New("it went on without a host, though no second person waived that")
	}
	p.setSpareDown(pick(p, true, false))
	for _, who := range People {
		if err := p.press(who, "Waive", ""); err != nil {
			return err
		}
	}
	err := p.allPress()
	switch spare := p.quick.Spare(); {
	case err != nil:
		return err
	case !p.gate.Infrastructure().Equal(p.tree.Applied()):
		return errors.New("one host that is down held back the rest")
	case !slices.Equal(spare.Marks, before.Ansible):
		return errors.New("a host was changed that the card had left out")
	case !spare.Behind:
		return errors.New("the host that was left out is not said to be behind")
	}
	p.setSpareDown(true)
	return nil
}

func (p *player) leaveEditUnapplied() error {
	p.land(p.editShared)
	return p.discard()
}

// catchUp has to give the spare host what the other has, and change nothing else.
func (p *player) catchUp() error {
	p.setSpareDown(false)
	others := p.gate.Infrastructure()
	who := pick(p, People...)
	p.tell("%s asks for a catch-up", who)
	if !p.gate.Ask(who, Command{Verb: "catch-up"}) {
		return errors.New("the host that is behind cannot be caught up")
	}
	p.standing = standing{askers: []string{who}, made: true}
	if err := p.pressAll(who); err != nil {
		return err
	}
	if slices.Equal(p.quick.Spare().Marks, others.Ansible) {
		return errors.New("only whoever asked for the catch-up approved it")
	}
	err := p.allPress()
	if spare := p.quick.Spare(); err == nil && (spare.Behind || !slices.Equal(spare.Marks, others.Ansible) || !p.gate.Infrastructure().Equal(others)) {
		return fmt.Errorf("the catch-up left %+v, where the other host had %v", spare, others.Ansible)
	}
	return err
}
