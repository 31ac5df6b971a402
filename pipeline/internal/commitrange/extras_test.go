package commitrange

import (
	"slices"

	"github.com/plangate/plangate/internal/testbed/histories"
	"github.com/plangate/plangate/policy"
)

// Play asks for this at run time, and would quietly leave out its steps.
var _ histories.QuickGate = (*quickGate)(nil)

const spareHost = "web2"

func (g *quickGate) RenameBranch() {
	g.branch++
	g.look()
}

func (g *quickGate) remind() {
	run := g.last()
	sent := len(run.Reminders)
	if g.gate().Remind(run); len(run.Reminders) == sent {
		return
	}
	var names []string
	for _, p := range g.gate().Judge(run).Called(run) {
		names = append(names, p.Name)
	}
	g.reminders = append(g.reminders, names)
}

func (g *quickGate) Reminders() [][]string { return g.reminders }

func (g *quickGate) SetSpareDown(down bool) { g.spareDown = down }

func (g *quickGate) Spare() histories.Host {
	return histories.Host{Marks: g.spare, Behind: slices.Contains(g.Env.Playbook.Behind.Names(), spareHost)}
}

func (g *quickGate) marksOn(host string) *[]histories.Mark {
	if host == spareHost {
		return &g.spare
	}
	return &g.infra.Ansible
}

// hostsOf returns those that the playbook is run on.
func hostsOf(run *policy.Run) []string {
	if limit := run.Request.Limit; len(limit) > 0 {
		return limit
	}
	return []string{"web1", spareHost}
}

func (g *quickGate) checkPlaybook(run *policy.Run) *policy.Preview {
	preview := &policy.Preview{}
	for _, host := range hostsOf(run) {
		if host == spareHost && g.spareDown {
			preview.LeftOut = []string{host}
			continue
		}
		preview.Hosts = append(preview.Hosts, host)
		if !slices.Equal(*g.marksOn(host), g.wanted(run).Ansible) {
			preview.Changed = []policy.Task{{Name: "Copy"}}
		}
	}
	return preview
}

func (g *quickGate) runPlaybook(run *policy.Run) policy.Result {
	without := run.Without()
	for _, host := range hostsOf(run) {
		if !slices.Contains(without, host) {
			*g.marksOn(host) = g.wanted(run).Ansible
		}
	}
	return policy.Result{Ansible: policy.Fully, Behind: without}
}

func (g *quickGate) keepOrLoseTurn() {
	run := g.last()
	if !run.AwaitsTurn() {
		return
	}
	if why := g.gate().WhyNoTurn(run, g.gate().Judge(run), &policy.Merge{}, run.Wave(), nil); why != "" {
		check(g.gate().LoseTurn(run, why))
	}
}

func (g *quickGate) TakeTurn() {
	check(g.gate().TakeTurn(g.last()))
	g.advance()
}
