package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A host that is down is left out of a run, and is then behind until a run reaches it. The others go on as usual.

// AskCatchUp runs the playbook of the settled commit on the hosts that are behind.
const AskCatchUp Action = "catch-up"

const topicHostsDown Topic = "hosts_down"

// BehindHost is a host that has missed some of what was applied to its environment.
type BehindHost struct {
	Name  string    `json:"name"`
	Since time.Time `json:"since"`
	Run   int64     `json:"run"` // the last that was applied without it
}

// HostsBehind is sorted by name.
type HostsBehind []BehindHost

// Names returns the hosts' names.
func (hosts HostsBehind) Names() (names []string) {
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	return names
}

func (hosts HostsBehind) String() string { return someHosts(hosts.Names()) }

func (hosts HostsBehind) has(name string) bool {
	return slices.ContainsFunc(hosts, func(host BehindHost) bool { return host.Name == name })
}

// Without returns the hosts that the run goes without, or went without.
func (r *Run) Without() []string {
	if r.Result.Ansible != "" || r.Preview == nil {
		return r.Result.Behind
	}
	return r.Preview.LeftOut
}

// newlyDown returns the hosts that a check left out although they are not yet known to be behind.
func (e *Environment) newlyDown(p *Preview) []string {
	return filter(p.LeftOut, func(host string) bool { return !e.Playbook.Behind.has(host) })
}

// fleetFindings holds a run for a host only once. Were it held for as long as the host is down, waiving would become a habit.
func (result PreviewResult) fleetFindings(env *Environment) (findings []Finding) {
	preview := result.Preview
	if preview == nil {
		return nil
	}
	if down := env.newlyDown(preview); len(down) > 0 {
		hold := Hold.finding(topicHostsDown, "Unreachable, so not previewed: %s. With Waive, the apply goes on for the other hosts only, "+
			"and Catch up can follow later.", someHosts(down))
		hold.Detail = preview.WhyLeftOut
		findings = append(findings, hold)
	}
	if still := filter(preview.LeftOut, env.Playbook.Behind.has); len(still) > 0 {
		findings = append(findings, Warning.finding(topicHostsDown, "Behind already, and left out of this run too: %s.", someHosts(still)))
	}
	return findings
}

// judgeUpstreamFleets only warns: one host that is down in staging must not keep a fix from production.
func (g Gate) judgeUpstreamFleets(*Run, *Verdict) (findings []Finding) {
	for _, up := range g.Upstream {
		if len(up.Playbook.Behind) > 0 {
			findings = append(findings, Warning.finding(topicHostsDown, "%s comes first, and was applied without %s.", up.Name, up.Playbook.Behind))
		}
	}
	return findings
}

// mayCatchUp reports whether a blind spot of the preview may run on a host that is behind, and so has missed it.
func (e *Environment) mayCatchUp(p *Preview) bool {
	return slices.ContainsFunc(p.Blind, func(t Task) bool { return slices.ContainsFunc(t.Hosts, e.Playbook.Behind.has) })
}

// trackHosts notes who is behind after a run that was applied or needed nothing.
func (e *Environment) trackHosts(r *Run, now time.Time) {
	missed := r.Without()
	covered := e.Playbook.Behind.Names()
	switch q := r.Request; {
	case q.Kind == AskCatchUp:
		covered = q.Limit
	case q.Partial(), q.Kind == AskUnlock: // the remainder of a partial run will tell
		return
	}
	behind := filter(e.Playbook.Behind, func(b BehindHost) bool {
		return !slices.Contains(covered, b.Name) && !slices.Contains(missed, b.Name)
	})
	for _, name := range missed {
		host := BehindHost{Name: name, Since: now, Run: r.ID}
		if i := slices.IndexFunc(e.Playbook.Behind, func(b BehindHost) bool { return b.Name == name }); i >= 0 {
			host = e.Playbook.Behind[i]
		}
		if r.State == Applied {
			host.Run = r.ID
		}
		behind = append(behind, host)
	}
	slices.SortFunc(behind, func(a, b BehindHost) int { return cmp.Compare(a.Name, b.Name) })
	e.Playbook.Behind = behind
}

// prepareCatchUp takes the settled commit, so that the hosts get what the others have, and nothing that is still unapplied.
func (g Gate) prepareCatchUp(q *Request, last *Run) (commit string, err error) {
	env := g.Env
	switch {
	case len(env.Playbook.Behind) == 0:
		return "", refuse("No host of %s is behind.", env.Name)
	case last != nil && last.State.Open():
		return "", refuse("Run %d of %s is still open (%s). Apply or discard it first.", last.ID, env.Name, last.State)
	case env.PartApplied, env.Settled.Settings != env.Noticed.Settings:
		return "", refuse("The other hosts of %s are not up to date either. /plangate plan %[1]s covers them all.", env.Name)
	}
	q.Limit = env.Playbook.Behind.Names()
	return env.Settled.Commit, nil
}

// forgetDepartedHosts takes a drift check's word for who has left the inventory. The check leaves out all who are behind.
func (e *Environment) forgetDepartedHosts(p *Preview) {
	if p != nil && !p.Absent && p.Problem == "" {
		e.Playbook.Behind = filter(e.Playbook.Behind, func(b BehindHost) bool { return slices.Contains(p.LeftOut, b.Name) })
	}
}

func (e *Environment) fleetNotes() []string {
	if len(e.Playbook.Behind) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Behind: %s. Use /plangate catch-up %s.", e.Playbook.Behind, e.Name)}
}

// someHosts keeps a sentence readable when a whole rack is down.
func someHosts(names []string) string {
	const most = 12
	if len(names) <= most+1 {
		return sentence(names, "and")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
