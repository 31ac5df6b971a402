package view

import "github.com/plangate/plangate/policy"

// inspection tells the admin who has to clear an interrupted apply what it is known to have left.
func inspection(a *policy.Inspection) Message {
	return say("What the interrupted apply left", func(p *page) {
		p.line(bold("What the interrupted apply left"))
		switch {
		case a.Running && !a.Complete:
			p.line(plain("⏳ Its tools were interrupted, and are still stopping. I will look again when they have."))
		case a.Running:
			p.line(plain("⚠️ A process that it started is still running. Find it before you go on."))
		case a.Elsewhere == "":
			p.line(plain("None of its tools is running any more."))
		}
		if len(a.Finished) > 0 {
			p.line(plainf("Terraform reported %s as finished:", count(len(a.Finished), "step")))
			list(p, a.Finished, " in the log", func(step string) []span { return []span{code(step)} })
		}
		switch {
		case a.ErroredState:
			p.line(bold("⚠️ It left an errored.tfstate, the only record of what it did. "), plain(a.Advice))
		case a.Running:
			p.line(plain(a.Advice))
		case a.Elsewhere != "":
			p.line(plain("Its folder is not on the node that looked. "+
				"If it ran on another, check there for a running tool and an errored.tfstate, under "), code(a.Elsewhere))
		default:
			p.line(plain("It left no errored.tfstate."))
		}
		switch a.Lock {
		case policy.LockFree:
			p.line(plain("The state is not locked."))
		case policy.LockHeld:
			p.line(bold("⚠️ The state is locked. "), plain("If that lock is this apply's, release it with /plangate unlock."))
		case policy.LockUnknown:
			p.line(plain("Whether the state is locked could not be found out."))
		}
		p.quote(a.LockDetail, threadQuote)
	})
}
