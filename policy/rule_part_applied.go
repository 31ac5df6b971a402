package policy

// Gate.End marks an environment as part-applied. ScopeOf and needsNothing then leave nothing out of its runs.

func (result PreviewResult) partAppliedFindings(env *Environment) []Finding {
	if !env.PartApplied || env.PartialRun != 0 || result.Narrow {
		return nil
	}
	return []Finding{Warning.finding(topicPartApplied, "The last apply did not finish. This run covers everything again.")}
}
