package explain_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/explain"
	"github.com/plangate/plangate/policy/origin"
	"github.com/plangate/plangate/policy/planjson"
	"github.com/plangate/plangate/policy/risk"
)

func explained(t *testing.T, text []byte, code explain.Code) policy.Plan {
	t.Helper()
	plan, err := planjson.ReadPlan(bytes.NewReader(text), nil, risk.NewReview())
	if err == nil {
		err = explain.Plan(&plan, bytes.NewReader(text), code)
	}
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func sample(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// wantNotes compares all that was added to a plan's changes.
func wantNotes(t *testing.T, plan policy.Plan, want ...string) {
	t.Helper()
	var got []string
	for _, c := range plan.Changes {
		note := func(applies bool, words ...any) {
			if applies {
				got = append(got, c.Address+" "+strings.TrimSpace(fmt.Sprintln(words...)))
			}
		}
		note(c.CausedBy != "", "follows", c.CausedBy)
		note(c.RenamedTo != "", "becomes", c.RenamedTo)
		note(c.UndoesDrift, "undoes drift")
		note(c.Loss.Data != "", "loses", c.Loss.Data, c.Loss.Snapshot)
		note(c.Loss.Hosts != nil, "wipes", c.Loss.Hosts)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestRealPlans(t *testing.T) {
	wantNotes(t, explained(t, sample(t, "vpc-cascade"), explain.Code{}),
		"aws_route_table.a follows aws_vpc.main", "aws_route_table_association.a follows aws_vpc.main",
		"aws_security_group.db follows aws_vpc.main", "aws_subnet.a follows aws_vpc.main")
	wantNotes(t, explained(t, sample(t, "drift-by-hand"), explain.Code{}),
		"aws_cloudwatch_log_group.audit undoes drift", "aws_security_group.db undoes drift")
	wantNotes(t, explained(t, sample(t, "rename-moved-import"), explain.Code{}),
		"aws_dynamodb_table.orders becomes aws_dynamodb_table.orders_v2", "aws_dynamodb_table.orders loses table")
}

func TestAnArgumentThatIsNoLongerSetIsKept(t *testing.T) {
	code := explain.Code{
		SettledArguments: policy.Arguments{
			"aws_vpc.main":              {"cidr_block", "enable_dns_support", "instance_tenancy", "ipv4_ipam_pool_id"},
			"aws_ssm_parameter.egress":  {"value"},
			"aws_security_group.db":     {"ingress"}, // which this plan changes
			"aws_dynamodb_table.orders": {"point_in_time_recovery", "point_in_time_recovery.enabled"},
		},
		Arguments: policy.Arguments{
			"aws_vpc.main": {"cidr_block"}, "aws_ssm_parameter.egress": {}, "aws_security_group.db": {},
			"aws_dynamodb_table.orders": {"point_in_time_recovery"},
		},
		Computed: func(_, argument string) bool { return argument != "instance_tenancy" },
	}
	want := []policy.KeptValue{
		{Address: "aws_dynamodb_table.orders", Attribute: "point_in_time_recovery.enabled", Value: "false"},
		{Address: "aws_ssm_parameter.egress", Attribute: "value"}, // sensitive
		{Address: "aws_vpc.main", Attribute: "enable_dns_support", Value: "true"},
	}
	if got := explained(t, sample(t, "drift-by-hand"), code).Kept; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

// entry is a change in a plan's JSON. more has any other fields of the change.
func entry(address, actions, before, after string, more ...string) string {
	words := strings.ReplaceAll(actions, ",", `","`)
	return fmt.Sprintf(`{"address": %q, "type": %q, "change": {"actions": ["%s"], "before": %s, "after": %s}}`,
		address, policy.TypeOf(address), words, before, strings.Join(append([]string{after}, more...), ","))
}

func planOf(more string, entries ...string) []byte {
	return []byte(`{"format_version": "1.2", "planned_values": {}, ` + more + `"resource_changes": [` + strings.Join(entries, ",") + `]}`)
}

func link(block, argument string, references ...string) origin.Link {
	return origin.Link{Block: block, Argument: argument, References: references}
}

func TestASnapshotIsJudgedFromTheState(t *testing.T) {
	const wanted = `{"skip_final_snapshot": false, "final_snapshot_identifier": "last"}`
	const skipped = `{"skip_final_snapshot": true, "final_snapshot_identifier": "last"}`
	wantNotes(t, explained(t, planOf("",
		entry("aws_db_instance.late", "delete,create", skipped, wanted),
		entry("aws_rds_cluster.safe", "delete,create", wanted, skipped),
		entry("aws_db_instance.replica", "delete", `{"replicate_source_db": "main"}`, "null"),
		entry("aws_ebs_volume.a", "delete", `{"final_snapshot": false}`, "null"),
		entry("google_sql_database_instance.a", "delete", `{"settings": [{"final_backup_config": [{"enabled": true}]}]}`, "null"),
		entry("aws_cloudwatch_log_group.left", "delete", `{"skip_destroy": true}`, "null"),
		entry("aws_s3_bucket.forgotten", "forget", `{}`, "null"),
		entry("aws_s3_bucket_policy.a", "delete", `{}`, "null"),
	), explain.Code{}),
		"aws_db_instance.late loses database skipped", "aws_rds_cluster.safe loses database taken", "aws_ebs_volume.a loses volume skipped",
		"google_sql_database_instance.a loses database taken")
}

func TestOnlyTheHostsOfADestroyedMachineAreWiped(t *testing.T) {
	const hosts = `"output_changes": {"web": {"actions": ["update"], "before": {
		"web1": {"host": "10.0.0.1"}, "web2": {"host": "10.0.0.2"}, "web3": {"host": "127.0.0.1"}}}},`
	replaced := func(address, before string) string { return entry(address, "delete,create", before, "{}") }
	code := explain.Code{Inventory: "web", Links: []origin.Link{
		link("output", "web", "aws_eip.web"), link("aws_eip.web", "instance", "aws_instance.web"),
		link("aws_instance.web", "vpc_security_group_ids", "aws_security_group.web"),
	}}
	wantNotes(t, explained(t, planOf(hosts,
		replaced("aws_instance.web[1]", `{"private_ip": "10.0.0.2"}`),
		replaced("aws_instance.web[2]", `{"private_ip": "10.0.0.3", "tags": {"Name": "web3"}}`),
		replaced(`aws_instance.runner["web1"]`, `{"private_ip": "10.0.0.9", "ports": [{"ip": "127.0.0.1"}]}`),
		replaced(`aws_eip.web["web1"]`, `{"private_ip": "10.0.0.1"}`),
		replaced(`aws_security_group.web["web1"]`, `{"name": "web1"}`),
	), code), "aws_instance.web[1] wipes [web2]", "aws_instance.web[2] wipes [web3]")
}

func TestDriftIsUndoneOnlyWhereItIsPutBack(t *testing.T) {
	const applied = `{"size": "small", "tags": {"Team": "a"}, "seen": 1}`
	for _, c := range []struct {
		found, planned string
		undoes         bool
	}{
		{`{"size": "large"}`, `{"size": "small"}`, true},
		{`{"size": "large"}`, `{"size": "medium"}`, false},
		{`{"size": "small", "seen": 2}`, `{"size": "large", "seen": 2}`, false},
		{`{"tags": {"Team": "a", "By": "hand"}}`, `{"tags": {"Team": "b"}}`, true},
		{`{"tags": {"Team": "a", "By": "hand"}}`, `{"tags": {"Team": "b", "By": "hand"}}`, false},
	} {
		drift := `"resource_drift": [` + entry("aws_instance.a", "update", applied, c.found) + "],"
		plan := explained(t, planOf(drift, entry("aws_instance.a", "update", c.found, c.planned)), explain.Code{})
		if plan.Changes[0].UndoesDrift != c.undoes {
			t.Errorf("%+v", c)
		}
	}
}

func TestAChangeOfDefaultTagsUndoesNoDrift(t *testing.T) {
	const found = `{"tags": {"Team": "a"}, "tags_all": {"Team": "a"}}`
	drift := `"resource_drift": [` + entry("aws_vpc.a", "update", `{"tags_all": {"Team": "a"}}`, found) + "],"
	wantNotes(t, explained(t, planOf(drift, entry("aws_vpc.a", "update", found, `{"tags": {}, "tags_all": {"Team": "b"}}`)), explain.Code{}))
}

func TestARenameIsHintedOnlyWhereItIsPlain(t *testing.T) {
	deleted := func(address, before string) string { return entry(address, "delete", before, "null") }
	created := func(address, after string, more ...string) string {
		return entry(address, "create", "null", after, more...)
	}
	code := explain.Code{Links: []origin.Link{
		link("aws_iam_role.new", "name"), link("aws_eip.new", "domain"), link("aws_vpc.new", "cidr_block"),
		link("aws_subnet.new", "cidr_block"), link("aws_subnet.new", "vpc_id", "aws_vpc.new.id"),
	}}
	wantNotes(t, explained(t, planOf("",
		deleted("aws_iam_role.old[0]", `{"name": "a", "tags": {"Name": "old"}}`), created(`aws_iam_role.new["a"]`, `{"name": "a", "tags": {"Name": "new"}}`),
		deleted("aws_iam_role.old[1]", `{"name": "b"}`), created(`aws_iam_role.new["c"]`, `{"name": "c"}`),
		deleted("aws_eip.one", `{"domain": "vpc"}`), deleted("aws_eip.two", `{"domain": "vpc"}`), created("aws_eip.new", `{"domain": "vpc"}`),
		deleted("aws_vpc.old", `{"cidr_block": "10.0.0.0/16"}`), created("aws_vpc.new", `{"cidr_block": "10.0.0.0/17"}`),
		deleted("aws_subnet.old", `{"cidr_block": "10.0.1.0/24", "vpc_id": "vpc-1"}`),
		created("aws_subnet.new", `{"cidr_block": "10.0.1.0/24"}`, `"after_unknown": {"vpc_id": true}`),
		deleted("aws_internet_gateway.old", `{"region": "us-east-1"}`), created("aws_internet_gateway.new", `{"region": "us-east-1"}`),
	), code), `aws_iam_role.old[0] becomes aws_iam_role.new["a"]`)
}

// A search of every pair would make this take minutes.
func TestALargePlanIsExplained(t *testing.T) {
	testtools.Long(t)
	const each = 5000
	var entries []string
	for i := range each {
		name := fmt.Sprintf(`{"name": "n%d", "path": "/"}`, i)
		entries = append(entries,
			entry(fmt.Sprintf("aws_instance.a[%d]", i), "delete,create", fmt.Sprintf(`{"id": "i-%d"}`, i), "{}", `"after_unknown": {"id": true}`),
			entry(fmt.Sprintf("aws_eip.a[%d]", i), "update", fmt.Sprintf(`{"instance": "i-%d"}`, each-1-i), "{}", `"after_unknown": {"instance": true}`),
			entry(fmt.Sprintf("aws_iam_role.old[%d]", i), "delete", name, "null"),
			entry(fmt.Sprintf(`aws_iam_role.new["n%d"]`, i), "create", "null", name))
	}
	plan := explained(t, planOf("", entries...), explain.Code{Links: []origin.Link{link("aws_eip.a", "instance", "aws_instance.a"), link("aws_iam_role.new", "name")}})
	plan.Changes = plan.Changes[:4]
	wantNotes(t, plan, "aws_eip.a[0] follows aws_instance.a[4999]", `aws_iam_role.old[0] becomes aws_iam_role.new["n0"]`)
}
