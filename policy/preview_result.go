package policy

import "slices"

// PreviewResult is what the tools reported during a preview, already masked.
type PreviewResult struct {
	Plan       *Plan
	Preview    *Preview
	Guardrails []Guardrail
	Review     *Review
	State      *StateIdentity // nil without Terraform
	Unlocked   bool           // no dependency lock file is committed
}

// CreatesMissingHosts reports whether a problem of Ansible's is explained by hosts that this plan has yet to create (G8).
// Only a first deployment is given that benefit: with resources in the state, missing hosts are a hold.
func (p *Plan) CreatesMissingHosts(problem Problem, resourcesInState int) bool {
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
func (ev PreviewResult) findings(env *Environment) []Finding {
	var findings []Finding
	if env.Restored {
		findings = append(findings, warning(TopicRestored, "plangate was restored from a backup, so history may be missing: "+
			"this may have been applied already, and a freeze may have been forgotten. Look before you approve."))
	}
	if ev.State != nil && ev.State.CopyOf != "" {
		findings = append(findings, Finding{Level: Hold, Topic: topicCopiedState, Text: "This Terraform state has the lineage of " + ev.State.CopyOf +
			"'s. Either it began as a copy, or it is that same state by another address. Check the backend's settings."})
	}
	if ev.State.differs(env) {
		text := "This is not the Terraform state last seen here: its lineage differs. Check the backend's settings."
		if ev.State.Lineage == "" {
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

func (ev PreviewResult) previewFindings() []Finding {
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
