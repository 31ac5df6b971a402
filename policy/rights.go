package policy

import (
	"slices"
)

// Permit decides whether a click may go ahead, and says who clicked. It changes nothing.
// The caller has verified that they are a full, active member of the workspace.
func (g Gate) Permit(r *Run, c Click) (Person, error) {
	p, err := g.identify(c.Slack)
	if err != nil {
		return p, err
	}
	if err := g.checkCurrent(r, c); err != nil {
		return p, err
	}
	g = g.forRun(r)
	switch c.Action {
	case BreakGlass:
		return p, g.canBreakGlass(r, p)
	case AllowDestroy:
		if err := g.canAllowDestroy(r, p); err != nil {
			return p, err
		}
		return p, g.checkEffective(r, p, c.Action)
	case Approve, Waive:
		if err := g.canApprove(r, p); err != nil {
			return p, err
		}
		if c.Wave != 0 {
			return p, g.permitWithAll(r, p)
		}
		return p, g.checkEffective(r, p, c.Action)
	case ApproveLater, ApproveAfterFreeze:
		return p, g.permitLater(r, p, c)
	case Accept:
		return p, g.canAccept(r, p)
	case Identify:
		if len(g.Judge(r).Unknown) == 0 {
			return p, refuse("Every contributor to run %d is known by now, so that did nothing.", r.ID)
		}
		return p, g.canOperate(r, p)
	case PlanAgain:
		return p, g.canCommand(r.Request.Kind, p, r)
	default:
		return p, g.canOperate(r, p)
	}
}

func (g Gate) identify(slack string) (Person, error) {
	p, ok := g.person(func(p Person) bool { return p.Slack == slack })
	if !ok {
		return p, refuse("I don't know who you are on GitHub. Whoever runs plangate can add your Slack id, %s, to `people`.", slack)
	}
	return p, nil
}

// Actions returns what the run's state allows, whoever asks.
func (g Gate) Actions(r *Run) []Action {
	var glass []Action
	if _, broken := g.glassBreaker(r); !broken && len(g.Rules.BreakGlass) > 0 {
		glass = []Action{BreakGlass}
	}
	switch r.State {
	case Held:
		return append([]Action{Accept, Discard, PlanAgain}, glass...)
	case Planning:
		if g.WaitsForFreeze(r) != "" {
			return append([]Action{Cancel}, glass...)
		}
		return []Action{Cancel}
	case Approved, Applying:
		return []Action{Cancel}
	case Waiting:
		actions := []Action{Approve, AllowDestroy, Identify, Waive, Discard, PlanAgain}
		if g.appointment(r) != nil {
			actions = append(actions, Cancel)
		}
		return append(actions, glass...)
	case Applied:
		if g.CanVerifyAgain(r) {
			return []Action{VerifyAgain}
		}
	case Failed, Interrupted, Stale, Discarded, Expired:
		if g.Env.LastRun == r.ID {
			return []Action{PlanAgain}
		}
	default:
	}
	return nil
}

// checkEffective refuses an approval that would have to be kept for later, and a click that would change nothing.
func (g Gate) checkEffective(r *Run, p Person, action Action) error {
	v := g.Judge(r)
	obstacle, obstructed := v.Blocker()
	again := includes(g.deciders(r, action), p)
	switch {
	case action == Approve && obstructed && obstacle.waivable():
		return refuse("Not approved. %s Waive lifts this hold; then approve again.", obstacle.Text)
	case action == Approve && obstructed:
		return refuse("Not approved. %s", obstacle.Text)
	case action == Approve && again && v.Missing > 0 && v.Appointment == nil:
		return refuse("You have approved already, and one person counts once. %s", whoCan(v.NeededFrom))
	case action == AllowDestroy && len(v.Forbidden) > 0:
		return refuse("Nobody can allow that: %s", obstacle.Text)
	case action == Waive && len(v.Waivable()) == 0 && len(v.Unknown) > 0:
		return refuse("Waive does not lift that hold. Press Identify to say who the contributor is.")
	case action != Approve && len(g.lifts(r, p, action)) == 0:
		return refuse("There is nothing left to lift with that button.")
	case action != Approve && g.alreadyLifted(r, p, action):
		return refuse("You have done that already. You wrote part of this run, so another approver has to do it for your commits.")
	default:
		return nil
	}
}

func (g Gate) alreadyLifted(r *Run, p Person, action Action) bool {
	keys := g.lifts(r, p, action)
	return slices.ContainsFunc(r.ActiveDecisions(), func(d Decision) bool {
		return d.Action == action && d.By == p.Name && d.Slack == p.Slack && slices.Equal(d.Covers, keys)
	})
}

// canOperate is the right to do what applies nothing.
func (g Gate) canOperate(r *Run, p Person) error {
	if includes(g.listed(g.Rules.Approvers, g.Rules.Admins), p) || r != nil && g.author(r, p) {
		return nil
	}
	return refuse("Only approvers of %s, admins and the run's authors may do that. %s",
		g.Env.Name, whoCan(g.listed(g.Rules.Approvers, g.Rules.Admins)))
}

// Authors returns the people who wrote any of the run.
func (g Gate) Authors(r *Run) []Person {
	return filter(g.Rules.People, func(p Person) bool { return g.author(r, p) })
}

func (g Gate) author(r *Run, p Person) bool {
	return slices.ContainsFunc(r.commitsToApprove(), func(c Commit) bool { return g.wrote(p, c) })
}

func whoCan(people []Person) string {
	if len(people) == 0 {
		return "Nobody in the configuration can: someone has to be added to it."
	}
	var names []string
	for _, p := range people {
		names = append(names, p.Name)
	}
	return "Ask " + sentence(names, "or") + "."
}
