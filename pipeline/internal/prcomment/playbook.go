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
	onHosts := func(t policy.Task) string {
		return fmt.Sprintf("%s (%s)%s", t.Name, strings.Join(t.Hosts, ", "), itemsAndRisk(t))
	}
	inFile := func(t policy.Task) string {
		return fmt.Sprintf("%s (%s:%d)%s", t.Name, t.File, t.Line, itemsAndRisk(t))
	}
	listed(l, "Ansible tasks that will change", policy.FoldTasks(p.Changed), onHosts)
	listed(l, "Blind spots", policy.FoldTasks(p.Blind), inFile)
	listed(l, "Never reached, since the preview stopped", policy.FoldTasks(p.Unreached), onHosts)
	listed(l, "Ran for real during the preview", p.EffectUnknown(), onHosts)
	listed(l, "Ran for real during the preview, and reported no change", p.Reads(), onHosts)
	listed(l, "Dropped, and not undone on the hosts", p.Dropped, inFile)
	listed(l, "Warnings", p.Warnings, strings.TrimSpace)
}

func itemsAndRisk(t policy.Task) (text string) {
	const most = 10
	if labels := t.Labels(); len(labels) > most {
		text = fmt.Sprintf(": %s and %d more", strings.Join(labels[:most], ", "), len(labels)-most)
	} else if len(labels) > 0 {
		text = ": " + strings.Join(labels, ", ")
	}
	if t.Risk != "" {
		text += " [" + string(t.Risk) + "]"
	}
	return text
}
