package summary

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

func change(address, actions string, edits ...policy.Edit) policy.Change {
	c := policy.Change{Address: address, Actions: strings.Fields(actions), Edits: edits}
	for _, edit := range edits {
		c.Attributes = append(c.Attributes, attributeOf(edit))
	}
	return c
}

func wantRows(t *testing.T, rows []Row, want string) {
	t.Helper()
	var got []string
	for _, row := range rows {
		got = append(got, row.String())
		if row.Loss != "" {
			got = append(got, "! "+row.Loss)
		}
		for _, detail := range row.Details {
			got = append(got, "  "+detail)
		}
	}
	if text := strings.Join(got, "\n"); text != strings.TrimSpace(want) {
		t.Errorf("got:\n%s\nwant:%s", text, want)
	}
}

func TestLikeChangesFoldAndTheOddOneComesFirst(t *testing.T) {
	var plan policy.Plan
	for i := range 14 {
		team := policy.Edit{Path: "tags_all.Team", Before: fmt.Sprint("team", i%2), After: "shop"}
		plan.Changes = append(plan.Changes, change(fmt.Sprint("a.n", i), "update", team), change(fmt.Sprintf("b.new[%d]", i), "create"))
	}
	plan.Changes = append(plan.Changes,
		change("z.group", "update",
			policy.Edit{Path: "arn", Unknown: true},
			policy.Edit{Path: "ingress", Added: []string{"tcp 22 from 10.1.0.0/16"}, Removed: []string{"tcp 22 from 10.0.0.0/8"}},
			policy.Edit{Path: "policy", Unknown: true},
			policy.Edit{Path: "tags.Team", After: "shop"},
			policy.Edit{Path: "tags_all.Team", After: "shop"}),
		policy.Change{Address: "z.table", Actions: []string{"create"}, UndoesDrift: true},
		policy.Change{Address: "z.old", Actions: []string{"update"}, Importing: true, Attributes: []string{"size"}})
	wantRows(t, Others(&plan), `
create z.table · undoes drift: deleted outside Terraform
update z.group
  ingress + tcp 22 from 10.1.0.0/16
  ingress − tcp 22 from 10.0.0.0/8
  policy: known only after the apply
  tag Team: (none) → shop
import and update z.old
  changes size
create 14 resources of type b
  b.new[0], b.new[1] and 12 more
update 14 resources: tag Team
  a.n0, a.n1 and 12 more`)
}

func TestChangesWithOtherValuesDoNotFold(t *testing.T) {
	var plan policy.Plan
	for i, size := range []string{"large", "large", "large", "metal"} {
		plan.Changes = append(plan.Changes, change(fmt.Sprintf("a.web[%d]", i), "update", policy.Edit{Path: "size", Before: "small", After: size}))
	}
	wantRows(t, Others(&plan), `
update a.web[3]
  size: small → metal
update 3 resources: size: small → large
  a.web[0], a.web[1], a.web[2]`)
}

func TestACascadeStartsWithItsCauseAndThenWhatLosesData(t *testing.T) {
	follows := func(address string, loss policy.Loss) policy.Change {
		return policy.Change{Address: address, Actions: []string{"delete", "create"}, ForcedBy: []string{"vpc_id"}, CausedBy: "z.vpc", Loss: loss}
	}
	vpc := change("z.vpc", "delete create", policy.Edit{Path: "cidr_block", Before: "10.9.0.0/16", After: "10.8.0.0/16"})
	vpc.ForcedBy = []string{"cidr_block"}
	plan := &policy.Plan{Changes: []policy.Change{
		follows("a.route", policy.Loss{}),
		follows("d.db", policy.Loss{Data: "database", Snapshot: policy.SnapshotSkipped}),
		follows("e.web", policy.Loss{Hosts: []string{"web2"}}),
		{Address: "f.old", Actions: []string{"delete"}, RenamedTo: "f.new"},
		vpc,
	}}
	for i := range 6 {
		plan.Changes = append(plan.Changes, follows(fmt.Sprintf("g.subnet[%d]", i), policy.Loss{}))
	}
	wantRows(t, Destroys(plan, plan.Changes), `
z.vpc is replaced because cidr_block changed, and 9 more with it
  cidr_block: 10.9.0.0/16 → 10.8.0.0/16
replace d.db because vpc_id changed
! This database holds data, which is lost. No final snapshot is taken.
replace e.web because vpc_id changed
! It wipes web2: the playbook restores the configuration, and not the data.
delete f.old, which looks renamed to f.new
replace a.route
replace 6 × g.subnet because vpc_id changed
  g.subnet[0], g.subnet[1] and 4 more`)
	if got := MovedBlocks(plan.Changes); len(got) != 1 || got[0] != "moved {\n  from = f.old\n  to   = f.new\n}" {
		t.Errorf("got %q", got)
	}
}

func TestTheGravestRiskIsFirstWhateverItsAddress(t *testing.T) {
	risky := func(address string, risk policy.Risk) policy.Change {
		return policy.Change{Address: address, Risks: []policy.Risk{risk}}
	}
	wantRows(t, Risks(&policy.Plan{Changes: []policy.Change{
		risky("a.rule", policy.Risk{Kind: policy.RiskExposure, Text: "may open a port", Unknown: true}),
		risky("b.web", policy.Risk{Kind: policy.RiskDowntime, Text: "stops"}),
		risky("c.group", policy.Risk{Kind: policy.RiskExposure, Text: "opens port 22"}),
	}}), `
c.group opens port 22
b.web stops
a.rule may open a port`)
}

func TestOnlyTheRiskyTasksThatARunBringsLeadIt(t *testing.T) {
	preview := &policy.Preview{
		Changed: []policy.Task{{Name: "Write"}, {Name: "Restart", Hosts: []string{"web1"}, Risk: policy.RestartsService}},
		Blind: []policy.Task{
			{Name: "Rotate", Risk: policy.Removes},
			{Name: "Wipe", Module: "ansible.builtin.shell", File: "site.yml", Line: 4, Risk: policy.Removes, New: true},
		},
	}
	wantRows(t, RiskyTasks(preview), `
⚠️ NEW Wipe (shell, site.yml:4) removes something · not previewed
⚠️ Restart (web1) restarts a service`)
}

func TestAGistNamesATasksRiskAndNoHost(t *testing.T) {
	run := &policy.Run{
		Plan:    &policy.Plan{Changes: []policy.Change{change("a.b", "create")}},
		Preview: &policy.Preview{Changed: []policy.Task{{Name: "Grant", File: "site.yml", Hosts: []string{"web1"}, Risk: policy.GrantsSudo}}},
	}
	wantRows(t, Gist(run, policy.Verdict{}), `
Ansible changes: ⚠️ Grant (site.yml) changes who may use sudo
create a.b`)
}
