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

// RunCommand carries out a command or refuses it. last is the newest run and report the one named, and either may be nil.
// It returns who asked, and the run that they asked for, if any.
func (g Gate) RunCommand(c Command, asker Requester, last *Run, report *Report) (Person, *Run, error) {
	p, err := g.identify(asker.Slack)
	if err == nil {
		err = g.canCommand(c.Action, p, last)
	}
	if err != nil {
		return p, nil, err
	}
	var next *Run
	switch c.Action {
	case AskPlan:
		next, err = g.askPlan(p, last)
	case Reconcile:
		next, err = g.askReconcile(p, last, report)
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
	case action != AskUnfreeze && action != AskClear:
		return g.canOperate(last, p)
	case !slices.Contains(g.Rules.Admins, p.Name):
		return refuse("Only admins may %s an environment. %s", action, whoCan(g.listed(g.Rules.Admins)))
	default:
		return nil
	}
}

func (g Gate) askPlan(p Person, last *Run) (*Run, error) {
	var err error
	switch {
	case g.Env.Noticed.Commit == "":
		return nil, refuse("I have not yet been able to read the branch of %s. /plangate status says why.", g.Env.Name)
	case g.Env.LockedByRun != 0:
		return nil, Refusal(g.Env.LockReason())
	case last == nil || !last.State.Open():
	case last.State == Approved || last.State == Applying:
		return nil, refuse("Run %d is %s. Ask again when it has ended.", last.ID, last.State)
	default:
		err = g.Supersede(last, p.Name+" asked for a new plan.")
	}
	return g.Start(Asked, p.Name), err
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
	drift.Pending = true
	drift.Requesters = append(filter(drift.Requesters, func(a Requester) bool { return a.Slack != asker.Slack }), asker)
	return nil
}
