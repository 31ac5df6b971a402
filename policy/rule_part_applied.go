package policy

// Gate.End marks an environment as part-applied. ScopeOf and needsNothing then leave nothing out of its runs.

func (PreviewResult) partAppliedFindings(env *Environment) []Finding {
	if !env.PartApplied {
		return nil
	}
	return []Finding{Warning.finding(topicPartApplied, "The last apply did not finish. This run covers everything again.")}
}
