package policy

func (result PreviewResult) planFindings(*Environment) (findings []Finding) {
	if result.Plan != nil && result.Plan.Incomplete {
		findings = append(findings, Warning.finding(topicPlan, "The plan is incomplete: Terraform left some changes for a later one."))
	}
	if result.Plan != nil && result.Plan.UsesProviders && result.Unlocked {
		findings = append(findings, Warning.finding(topicPlan, "No .terraform.lock.hcl is committed, so provider versions can change unseen."))
	}
	return findings
}
