package view

import (
	"slices"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

const hostsNamed = 12

// drawBehind names the hosts that an apply went without. Until then, the fleet rule's findings name them.
func drawBehind(p *page, v card) {
	run := v.Run
	without := run.Without()
	if len(without) == 0 || run.State != policy.Approved && run.StartedAt.IsZero() {
		return
	}
	p.paragraph()
	switch {
	case run.State.Open():
		p.line(bold("🔌 Left out: "), plain(summary.Few(without, hostsNamed)))
	case run.State == policy.Applied:
		p.line(bold("🔌 Applied without "+count(len(without), "host")+": "), plain(summary.Few(without, hostsNamed)))
		drawCatchUp(p, v)
	default:
		p.line(bold("🔌 Not reached: "), plain(summary.Few(without, hostsNamed)))
	}
}

// drawCatchUp puts the button on the last card that went without a host, for as long as that host is behind.
func drawCatchUp(p *page, v card) {
	behind := v.Gate.Env.Playbook.Behind
	if slices.ContainsFunc(behind, func(host policy.BehindHost) bool { return host.Run == v.Run.ID }) {
		offerCatchUp(p, v.Gate.Env)
	}
}

// drawNotChecked is for the newest drift report.
func drawNotChecked(p *page, r *policy.Report, env *policy.Environment) {
	if env.Drift.Report == r.ID && len(env.Playbook.Behind) > 0 {
		p.paragraph()
		p.line(plain("🔌 Hosts that are behind are not checked."))
		offerCatchUp(p, env)
	}
}

func offerCatchUp(p *page, env *policy.Environment) {
	p.line(bold("Behind: "), plain(summary.Few(env.Playbook.Behind.Names(), hostsNamed)), plain(". Catch up plans the playbook for only these, on a card of its own."))
	p.block(slack.NewActionBlock("catch-up", slack.NewButtonBlockElement(string(policy.AskCatchUp), env.Name, label("Catch up"))))
}

func catchUpNotice(run *policy.Run, askedBy string) notice {
	return notice{
		title: "🔌 Catch-up of " + summary.Few(run.Request.Limit, hostsNamed) + ", " + askedBy,
		text:  "Only the playbook runs, only there, and from the commit that the other hosts have.",
	}
}
