package policy

import (
	"slices"
	"strings"
)

// What people can ask of an environment, as opposed to one of its runs.
const (
	AskPlan     Action = "plan"
	AskRollback Action = "rollback"
	AskDestroy  Action = "destroy"
	AskUnlock   Action = "unlock"
	AskDrift    Action = "drift"
	AskFreeze   Action = "freeze"
	AskUnfreeze Action = "unfreeze"
	AskClear    Action = "clear"
	Reconcile   Action = "reconcile"
)

// Requester is who clicked or typed something, and where to answer them.
type Requester struct {
	Slack   string `json:"slack"`
	Team    string `json:"team,omitempty"` // the workspace that Slack says they belong to
	Channel string `json:"channel,omitempty"`
	ReplyTo string `json:"reply_to,omitempty"` // a slash command's own address, which works in any channel
}

// Command is a request about an environment.
type Command struct {
	Action Action `json:"action"`
	Env    string `json:"env"`
	Reason string `json:"reason,omitempty"`
	Report int64  `json:"report,omitempty"` // whose Reconcile was pressed

	Request Request `json:"request,omitzero"`
}

// RunCommand carries out a command or refuses it.
// It returns who asked, and the run that they asked for, if any.
func (g Gate) RunCommand(c Command, asker Requester, past Past) (Person, *Run, error) {
	last := past.last()
	p, err := g.identify(asker.Slack)
	if err == nil {
		err = g.canCommand(c.Action, p, last)
	}
	if err != nil {
		return p, nil, err
	}
	var next *Run
	switch c.Action {
	case AskPlan, AskRollback, AskDestroy, AskUnlock, AskCatchUp:
		c.Request.Kind = c.Action
		next, err = g.ask(c.Request, p, past)
	case Reconcile:
		next, err = g.askReconcile(p, last, past.Report)
	case AskDrift:
		err = g.askDrift(asker)
	case AskFreeze:
		err = g.askFreeze(p, strings.TrimSpace(c.Reason))
	case AskUnfreeze:
		err = g.askUnfreeze()
	case AskClear:
		err = g.askClear()
	default:
		err = refuse("I don't know how to %s.", c.Action)
	}
	return p, next, err
}

func (g Gate) canCommand(action Action, p Person, last *Run) error {
	switch {
	case action != AskUnfreeze && action != AskClear && action != AskDestroy:
		return g.canOperate(last, p)
	case !slices.Contains(g.Rules.Admins, p.Name):
		return refuse("Only admins may %s an environment. %s", action, whoCan(g.listed(g.Rules.Admins)))
	default:
		return nil
	}
}

func (g Gate) askReconcile(p Person, last *Run, report *Report) (*Run, error) {
	if report == nil {
		return nil, refuse("I have no record of that report, so that did nothing.")
	}
	if err := g.Reconcilable(report); err != nil {
		return nil, err
	}
	if last != nil && last.State.Open() {
		return nil, refuse("Run %d of %s is still open (%s). Apply or discard it first.", last.ID, last.Env, last.State)
	}
	return g.reconcile(AskedRepair, DriftFound, p.Name), nil
}

func (g Gate) askDrift(asker Requester) error {
	drift := &g.Env.Drift
	if g.Env.Settled.Commit == "" {
		return refuse("Nothing has been applied to %s yet, so there is nothing that it could drift from.", g.Env.Name)
	}
	if g.Env.DestroyedBy != 0 {
		return refuse("%s was destroyed by run %d, so there is nothing to check.", g.Env.Name, g.Env.DestroyedBy)
	}
	drift.Pending = true
	drift.Requesters = append(filter(drift.Requesters, func(a Requester) bool { return a.Slack != asker.Slack }), asker)
	return nil
}
