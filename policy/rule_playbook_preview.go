package policy

func (result PreviewResult) playbookFindings(*Environment) (findings []Finding) {
	preview := result.Preview
	switch {
	case preview == nil || preview.Absent:
		return nil
	case preview.Problem == NoHostReached, preview.Problem == "" && len(preview.Hosts) == 0:
		findings = append(findings, Finding{Level: Hold, Topic: topicPreview, Detail: preview.Error,
			Text: "Ansible's preview reached no host, so nothing is known of what the playbook will do."})
	case preview.Problem != "":
		findings = append(findings, Finding{Level: Hold, Topic: topicPreview, Detail: preview.Error,
			Text: "Ansible's preview failed, so the playbook may do more than is listed."})
	case result.Plan != nil && (result.Plan.Counts().Add > 0 || len(result.Plan.Outputs) > 0):
		findings = append(findings, Warning.finding(topicPreview, "Ansible was previewed on the hosts as they are now. What this plan creates or changes may alter what it does."))
	}
	for _, text := range preview.Warnings {
		findings = append(findings, Warning.finding(topicPreview, "%s", text))
	}
	return findings
}

// CreatesMissingHosts reports whether a problem of Ansible's is explained by hosts that this plan has yet to create.
// Only a first deployment is given that benefit: with resources in the state, missing hosts are a hold.
func (p *Plan) CreatesMissingHosts(problem Problem, resourcesInState int) bool {
	if p == nil || resourcesInState > 0 || p.Counts().Add == 0 {
		return false
	}
	return problem == NoHostReached || problem == InventoryFailed && len(p.Outputs) > 0
}
