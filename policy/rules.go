package policy

// rule is one row of the table. All of its logic is in rule_NAME.go, and its tests are beside that.
// A rule with no function here is kept by the way in which runs are made and moved.
type rule struct {
	name    string
	summary string
	glass   glassEffect

	// beforePlanning names the commits that need Accept before any of the repository's code runs.
	beforePlanning func(Gate, *Run) CommitHold
	// atPreview returns findings that are stored in the run, and so are covered by its digest.
	atPreview func(PreviewResult, *Environment) []Finding
	// live returns findings afresh for each card, click and apply. It may add details for the card to the verdict.
	live func(Gate, *Run, *Verdict) []Finding
}

// glassEffect is what Break glass does to a rule. By default, the rule stands.
type glassEffect int

const (
	setAside glassEffect = iota + 1 // its beforePlanning and live findings are dropped
	relaxed                         // it is judged by the milder settings of Gate.forRun
)

// allRules is in the order in which findings of one level are shown.
var allRules = []rule{
	{name: "merge-never-applies", summary: "A merge only ever starts a run."},
	{name: "exact-apply", summary: "What was previewed is what is applied, at most once."},
	{name: "newest-only", summary: "Only the newest run can be approved, until it expires."},
	{name: "recheck", summary: "Nothing is applied if Ansible's check now finds more than was shown."},
	{name: "pull-request", summary: "Each commit came from a merged pull request, or was accepted.",
		beforePlanning: Gate.notFromPullRequests, glass: setAside},
	{name: "preview-code", summary: "New code that runs during a preview was reviewed or accepted by a second person.",
		beforePlanning: Gate.newPreviewCode, glass: setAside},
	{name: "destroy", summary: "Whatever a plan destroys has to be allowed first.",
		live: Gate.judgeDestroy},
	{name: "risk", summary: "A run that makes something worse never applies without a click."},
	{name: "destroyers", summary: "Where `destroy.approvers` is set, one of them has to be able to allow the destroy.",
		live: Gate.judgeDestroyers},
	{name: "teams", summary: "A team that cannot be read grants nothing.",
		live: Gate.judgeTeams},
	{name: "guardrails", summary: "Every guardrail has passed.",
		live: Gate.judgeGuardrails, glass: setAside},
	{name: "required-checks", summary: "Every required check on GitHub has passed.",
		live: Gate.judgeRequiredChecks, glass: setAside},
	{name: "second-person", summary: "Each commit has enough approvers who are not its authors.",
		live: Gate.judgeSecondPerson, glass: relaxed},
	{name: "known-authors", summary: "Someone has said who each contributor without an account is.",
		live: Gate.judgeKnownAuthors, glass: relaxed},
	{name: "locked", summary: "Nothing runs after an apply whose end nobody saw, until an admin clears it.",
		live: Gate.judgeLocked},
	{name: "order", summary: "Each environment in `after` has nothing unsettled up to this commit.",
		live: Gate.judgeOrder, glass: setAside},
	{name: "verified", summary: "Each environment that comes earlier has passed its verification, and has soaked.",
		live: Gate.judgeVerified, glass: setAside},
	{name: "appointment", summary: "A run that was approved for later starts at that time, or not at all.",
		live: Gate.judgeAppointment},
	{name: "approve-all", summary: "Approve all covers only the plans that its card showed, and no destroy, risk or hold."},
	{name: "freeze", summary: "No freeze is in force.",
		live: Gate.judgeFreeze, glass: setAside},
	{name: "restored", summary: "No run from a backup applies, and the next one needs a click.",
		atPreview: PreviewResult.restoredFindings},
	{name: "state", summary: "The Terraform state is this environment's own, and the one last seen.",
		atPreview: PreviewResult.stateFindings},
	{name: "part-applied", summary: "After an apply that did not finish, each run covers everything again.",
		atPreview: PreviewResult.partAppliedFindings},
	{name: "terraform-plan", summary: "The approver is told if the plan is incomplete, or its providers are not locked.",
		atPreview: PreviewResult.planFindings},
	{name: "playbook-preview", summary: "An Ansible preview that failed or reached no host has to be waived.",
		atPreview: PreviewResult.playbookFindings},
	{name: "fleet", summary: "Going on without a host that is down has to be waived, and that host is left out of the apply.",
		atPreview: PreviewResult.fleetFindings, live: Gate.judgeUpstreamFleets},
}
