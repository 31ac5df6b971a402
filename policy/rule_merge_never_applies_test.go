package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestScope(t *testing.T) {
	var (
		terraform = policy.Tools{Terraform: true}
		ansible   = policy.Tools{Ansible: true}
		both      = policy.Tools{Terraform: true, Ansible: true}
		all       = policy.Scope{Terraform: true, Ansible: true, AnsibleChanged: true}
	)
	for name, test := range map[string]struct {
		has, changed policy.Tools
		cause        policy.Cause
		settings     string
		partApplied  bool
		want         policy.Scope
	}{
		"Terraform changed": {has: both, changed: terraform, cause: policy.CodeChanged, want: policy.Scope{Terraform: true, Ansible: true}},
		"Ansible changed":   {has: both, changed: ansible, cause: policy.CodeChanged, want: policy.Scope{Ansible: true, AnsibleChanged: true}},
		"both changed":      {has: both, changed: both, cause: policy.CodeChanged, want: all},
		"asked for":         {has: both, changed: ansible, cause: policy.Asked, want: all},
		"part-applied":      {has: both, changed: ansible, cause: policy.CodeChanged, partApplied: true, want: all},
		"new settings too":  {has: both, changed: ansible, cause: policy.CodeChanged, settings: "new", want: all},
		"new settings only": {has: both, cause: policy.SettingsChanged, settings: "new", want: all},
		"no playbook":       {has: terraform, changed: both, cause: policy.CodeChanged, want: policy.Scope{Terraform: true}},
		"no root":           {has: ansible, cause: policy.Asked, want: policy.Scope{Ansible: true}},
	} {
		env := policy.Environment{PartApplied: test.partApplied}
		if got := env.ScopeOf(&policy.Run{Cause: test.cause, Settings: test.settings}, test.has, test.changed); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
