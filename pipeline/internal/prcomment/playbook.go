package prcomment

import (
	"fmt"
	"strings"

	"github.com/plangate/plangate/policy"
)

func (l *listing) preview(p *policy.Preview) {
	switch {
	case p.Absent:
		l.line("Ansible: the whole playbook is a blind spot, as its hosts or outputs do not exist yet")
	case p.Problem != "":
		l.line("Ansible: the preview failed")
		l.quote(p.Error)
	case len(p.Changed) == 0:
		l.line("Ansible: no change predicted")
	}
	onHosts := func(t policy.Task) string { return fmt.Sprintf("%s (%s)", t.Name, strings.Join(t.Hosts, ", ")) }
	inFile := func(t policy.Task) string { return fmt.Sprintf("%s (%s:%d)", t.Name, t.File, t.Line) }
	listed(l, "Ansible tasks that will change", p.Changed, onHosts)
	listed(l, "Blind spots", p.Blind, inFile)
	listed(l, "Ran for real during the preview", p.EffectUnknown(), onHosts)
	listed(l, "Ran for real during the preview, and reported no change", p.Reads(), onHosts)
	listed(l, "Dropped, and not undone on the hosts", p.Dropped, inFile)
	listed(l, "Warnings", p.Warnings, strings.TrimSpace)
}
