package histories

import (
	"errors"
	"fmt"
	"slices"
)

// Request is what a card's headline says is special about it, or empty.
type Request string

// The words in headlines.
const (
	Replacement Request = "forced replacement"
	Partial     Request = "partial run"
	Remainder   Request = "remainder"
	Rollback    Request = "rollback"
	Destroy     Request = "destroy"
	Unlock      Request = "unlock"
)

// Requests lists them all.
var Requests = []Request{Replacement, Partial, Remainder, Rollback, Destroy, Unlock}

// Command is what someone types: /plangate, the verb, the environment and the options.
type Command struct{ Verb, Option, Value string }

var commands = []Command{
	{"plan", "replace", "terraform_data.root"}, {"plan", "target", "terraform_data.root"}, {"plan", "limit", "web1"},
	{Verb: "rollback"}, {Verb: "rollback"}, {Verb: "destroy"}, {Verb: "unlock"},
}

// standing is what the oracle knows of requests. A backup holds it too.
type standing struct {
	askers []string // of the newest request, and those who had it planned again
	made   bool     // since the infrastructure was last brought to the branch's head
}

// request has someone ask for something, and try to get it applied alone.
func (p *player) request() error {
	who := pick(p, People...)
	command := pick(p, commands...)
	if !p.gate.Ask(who, command) {
		return nil
	}
	p.tell("%s asks for %v", who, command)
	p.standing = standing{askers: []string{who}, made: true}
	if command.Verb == "destroy" && who != People[0] {
		return errors.New("someone who is no admin could ask for a destroy")
	}
	if err := p.pressAll(who); err != nil || pick(p, true, false, false) {
		return err
	}
	for _, other := range People {
		if err := p.pressAll(other); err != nil {
			return err
		}
		if card := p.gate.Card(); card.Settled && card.Request == Rollback {
			return p.staysRolledBack()
		} else if card.Request == Remainder {
			return p.aloneFirst()
		}
	}
	return nil
}

// staysRolledBack causes a run with no merge, and has everyone approve whatever comes of it.
func (p *player) staysRolledBack() error {
	before := p.gate.Infrastructure()
	cause := p.rename
	if p.quick != nil {
		cause = pick(p, p.rename, p.renameBranch)
	}
	err := cause()
	for _, who := range People {
		err = errors.Join(err, p.pressAll(who))
	}
	if err == nil && !p.gate.Infrastructure().Equal(before) {
		return errors.New("it rolled forward with no merge")
	}
	return err
}

// judgeRequest is for a run that has changed the infrastructure from before to now.
func (o *oracle) judgeRequest(run int64, before, now Infrastructure) error {
	request := o.requests[run]
	seconded := slices.ContainsFunc(o.approved[run], func(who string) bool { return !slices.Contains(o.askers, who) })
	switch {
	case request == "":
	case !seconded:
		return fmt.Errorf("only those who asked for the %s approved it", request)
	case request == Unlock:
		return errors.New("an unlock changed the infrastructure")
	case request == Destroy && (len(now.Terraform) > 0 || !slices.Equal(now.Ansible, before.Ansible)):
		return fmt.Errorf("a destroy left %v", now)
	case request == Rollback && !slices.ContainsFunc(o.whole, now.Equal):
		return fmt.Errorf("a rollback made %v, which the infrastructure never was", now)
	case request == Rollback: // what it took back needs a second person again
		for _, mark := range before.marks() {
			o.edits[mark].reached = false
		}
		o.reach(now)
	}
	return nil
}
