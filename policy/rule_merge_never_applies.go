package policy

import "slices"

// Notice records how the branch looks, and returns the cause for a new run if it calls for one.
func (e *Environment) Notice(s BranchState) (Cause, bool) {
	e.Watched = s.Watched
	if s.Resumes != nil {
		e.resume(*s.Resumes)
		e.FormerBranches = slices.DeleteFunc(e.FormerBranches, func(t FormerBranch) bool { return t.First == e.First })
	}
	before := e.Noticed
	if before == s.Version && !s.Rewritten {
		return "", false
	}
	e.Head = s.Head
	e.Noticed = s.Version
	e.Unapplied = s.Unapplied
	if s.Rewritten {
		e.Rewrites = append(e.Rewrites, Commit{
			SHA: s.Version.Commit, Lost: before.Commit, Origin: Rewritten,
			Subject: "History was rewritten", Why: Short(before.Commit) + " is no longer on the branch",
		})
	}
	switch {
	case before.Commit == "":
		e.First = s.Version.Commit
		e.FirstHead = s.Head
		return FirstSight, true
	case before.Commit != s.Version.Commit:
		return CodeChanged, true
	default:
		return SettingsChanged, true
	}
}

// Tools says which of the two an environment has, or which one's paths changed.
type Tools struct{ Terraform, Ansible bool }

// Scope is what a run covers. Ansible always runs where the environment has a playbook.
type Scope struct {
	Terraform bool `json:"terraform"`
	Ansible   bool `json:"ansible"`
	// AnsibleChanged: its input differs from the settled commit's, so a blind spot may now act differently.
	AnsibleChanged bool `json:"ansible_changed"`
}

// ScopeOf decides what a run covers, from whose paths differ between the settled commit and the run's.
func (e *Environment) ScopeOf(r *Run, has, changed Tools) Scope {
	// Also true when nothing has been settled yet.
	unfamiliar := e.Settled.Settings != r.Settings || !slices.Equal(e.SettledServerFiles, r.ServerFiles)
	ansibleAlone := r.Cause == CodeChanged && e.intact() && !e.Restored && !unfamiliar &&
		has.Ansible && changed == Tools{Ansible: true}
	return r.Request.scope(Scope{
		Terraform:      has.Terraform && !ansibleAlone,
		Ansible:        has.Ansible,
		AnsibleChanged: has.Ansible && (changed.Ansible || unfamiliar),
	})
}
