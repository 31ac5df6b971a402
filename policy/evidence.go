package policy

import "slices"

// Evidence is what the tools reported during a preview, already masked.
type Evidence struct {
	Plan       *Plan
	Preview    *Preview
	Guardrails []Guardrail
	Review     *Review
	Lineage    string // of the state; empty while there is none
	Unlocked   bool   // no dependency lock file is committed
}

// Awaits reports whether a problem of Ansible's is explained by hosts that this plan has yet to create (G8).
// Only a first deployment is given that benefit: with resources in the state, missing hosts are a hold.
func (p *Plan) Awaits(problem Problem, resourcesInState int) bool {
	if p == nil || resourcesInState > 0 || p.Counts().Add == 0 {
		return false
	}
	return problem == NoHostReached || problem == InventoryFailed && len(p.Outputs) > 0
}

// Sets reports whether the plan gives the output a first or a new value.
func (p *Plan) Sets(output string) bool {
	return p != nil && slices.ContainsFunc(p.Outputs, func(o OutputChange) bool {
		return o.Name == output && o.Action != "delete"
	})
}

// findings judges the evidence (G7, G8).
func (ev Evidence) findings(env *Environment) []Finding {
	var findings []Finding
	if env.Lineage != "" && ev.Lineage != env.Lineage {
		text := "This is not the Terraform state last seen here: its lineage differs. Check the backend's settings."
		if ev.Lineage == "" {
			text = "The Terraform state last seen here is gone, so everything would be created anew. Check the backend's settings."
		}
		findings = append(findings, Finding{Level: Hold, Topic: topicLineage, Text: text})
	}
	if env.PartApplied {
		findings = append(findings, warning(topicPartApplied, "The last apply did not finish. This run covers everything again."))
	}
	if ev.Plan != nil && ev.Plan.Incomplete {
		findings = append(findings, warning(topicPlan, "The plan is incomplete: Terraform left some changes for a later one."))
	}
	if ev.Plan != nil && ev.Plan.UsesProviders && ev.Unlocked {
		findings = append(findings, warning(topicPlan, "No .terraform.lock.hcl is committed, so provider versions can change unseen."))
	}
	if ev.Preview != nil {
		findings = append(findings, ev.previewFindings()...)
	}
	return findings
}

func (ev Evidence) previewFindings() []Finding {
	var findings []Finding
	switch preview := ev.Preview; {
	case preview.Absent:
		return nil
	case preview.Problem == NoHostReached, preview.Problem == "" && len(preview.Hosts) == 0:
		findings = append(findings, Finding{Level: Hold, Topic: topicPreview, Detail: preview.Error,
			Text: "Ansible's preview reached no host, so nothing is known of what the playbook will do."})
	case preview.Problem != "":
		findings = append(findings, Finding{Level: Hold, Topic: topicPreview, Detail: preview.Error,
			Text: "Ansible's preview failed, so the playbook may do more than is listed."})
	case ev.Plan != nil && (ev.Plan.Counts().Add > 0 || len(ev.Plan.Outputs) > 0):
		findings = append(findings, warning(topicPreview, "Ansible was previewed against the old infrastructure."))
	}
	for _, text := range ev.Preview.Warnings {
		findings = append(findings, warning(topicPreview, "%s", text))
	}
	return findings
}

// needsNothing decides whether a previewed run is unneeded.
func (r *Run) needsNothing(env *Environment) bool {
	if env.PartApplied || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Level != Warning }) {
		return false
	}
	// Settling would let a failed guardrail go: the next run judges only what changed after this one.
	if r.Plan != nil && !r.Plan.Empty() || slices.ContainsFunc(r.Guardrails, func(g Guardrail) bool { return g.Outcome != Passed }) {
		return false
	}
	p := r.Preview
	return p == nil || !p.Absent && len(p.Changed) == 0 && (!r.Scope.AnsibleChanged || len(p.Blind) == 0)
}

// markNew puts the blind spots that the applied commit did not have first, where the standing ones cannot hide them.
func (p *Preview) markNew(known []string) {
	for i, task := range p.Blind {
		p.Blind[i].New = task.Fingerprint == "" || !slices.Contains(known, task.Fingerprint)
	}
	p.Blind = slices.Concat(
		keep(p.Blind, func(t Task) bool { return t.New }),
		keep(p.Blind, func(t Task) bool { return !t.New }))
}
