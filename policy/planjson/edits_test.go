package planjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/risk"
)

// String stands in for the real masker, by hiding just what it was told.
func (h *heard) String(text string) string {
	for _, value := range slices.Concat(h.marked, h.named) {
		if len(value) > 3 {
			text = strings.ReplaceAll(text, value, policy.Masked)
		}
	}
	return text
}

func withoutEdits(plan policy.Plan) policy.Plan {
	for i := range plan.Changes {
		plan.Changes[i].Edits = nil
	}
	return plan
}

func TestEdits(t *testing.T) {
	type edits = []policy.Edit
	rule := func(port int, networks string) string {
		return fmt.Sprintf(`{"from_port":%d,"to_port":%[1]d,"protocol":"tcp","cidr_blocks":[%s],"self":false}`, port, networks)
	}
	document := func(statements string) string { return fmt.Sprintf(`{"policy":%q}`, `{"Statement":`+statements+`}`) }
	trusting := func(subject string) string {
		return document(`{"Effect":"Allow","Action":"sts:AssumeRoleWithWebIdentity",
			"Principal":{"Federated":"arn:aws:iam::123456789012:oidc-provider/token.actions.githubusercontent.com"},
			"Condition":{"StringLike":{"token.actions.githubusercontent.com:sub":"` + subject + `"}}}`)
	}
	image := "123456789012.dkr.ecr.eu-west-1.amazonaws.com/platform/services/checkout"
	hidden := edits{{Path: "a", Before: policy.Masked, After: policy.Masked}}
	for name, test := range map[string]struct {
		before, after, more string
		want                edits
	}{
		"a scalar": {`{"instance_type":"t3.small","ami":"a"}`, `{"instance_type":"t3.large","ami":"a"}`, "",
			edits{{Path: "instance_type", Before: "t3.small", After: "t3.large"}}},
		"a map": {`{"tags":{"Old":"1","Same":"2"}}`, `{"tags":{"New":"3","Same":"2"}}`, "",
			edits{{Path: "tags.New", After: "3"}, {Path: "tags.Old", Before: "1"}}},
		"a default tag": {`{"tags":{"Team":"a"},"tags_all":{"Team":"a"}}`, `{"tags":{},"tags_all":{"Team":"b"}}`, "",
			edits{{Path: "tags.Team", Before: "a", After: "b"}, {Path: "tags_all.Team", Before: "a", After: "b"}}},
		"a marked tag stays hidden among all": {`{"tags":{"K":"a"}}`, `{"tags":{},"tags_all":{"K":"b"}}`, `,"before_sensitive":{"tags":{"K":true}},"after_sensitive":{"tags_all":true}`,
			edits{{Path: "tags.K", Before: policy.Masked}, {Path: "tags_all", After: policy.Masked}}},
		"null for empty": {`{"tags":{},"note":""}`, `{"tags":null,"note":null}`, "", nil},
		"a lone block": {`{"versioning":[{"enabled":true,"mfa":false}]}`, `{"versioning":[{"enabled":false,"mfa":false}]}`, "",
			edits{{Path: "versioning.enabled", Before: "true", After: "false"}}},
		"blocks with names": {`{"rule":[{"id":"a","days":1},{"id":"b","days":9}]}`, `{"rule":[{"id":"b","days":2},{"id":"c","days":3}]}`, "",
			edits{{Path: "rule[b].days", Before: "9", After: "2"}, {Path: "rule", Added: []string{"days=3 id=c"}, Removed: []string{"days=1 id=a"}}}},
		"network rules": {`{"ingress":[` + rule(22, `"10.0.0.0/8"`) + `,` + rule(80, `"10.0.0.0/8"`) + `]}`, `{"ingress":[` + rule(22, `"0.0.0.0/0","10.0.0.0/8"`) + `]}`, "",
			edits{{Path: "ingress", Added: []string{"tcp 22 from 0.0.0.0/0"}, Removed: []string{"tcp 80 from 10.0.0.0/8"}}}},
		"a policy": {
			document(`{"Effect":"Allow","Action":["s3:Get","s3:List"],"Resource":"bucket"}`),
			document(`[{"Effect":"Allow","Action":"s3:Get","Resource":["bucket"]},{"Effect":"Allow","Action":["s3:Put","s3:Delete"],"Resource":"*"}]`), "",
			edits{{Path: "policy", Added: []string{"Allow s3:Put, s3:Delete on *"}, Removed: []string{"Allow s3:List on bucket"}}}},
		"a condition dropped": {
			document(`[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"AWS":"*"},"Condition":{"Bool":{"mfa":"true"}}}]`),
			document(`[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":"*"}]`), "",
			edits{{Path: "policy", Added: []string{"Allow sts:AssumeRole for *"}, Removed: []string{"Allow sts:AssumeRole for * if Bool={mfa=true}"}}}},
		"other JSON": {`{"containers":"[{\"name\":\"app\",\"cpu\":1}]"}`, `{"containers":"[{\"name\":\"app\",\"cpu\":2}]"}`, "",
			edits{{Path: "containers[app].cpu", Before: "1", After: "2"}}},
		"a script": {`{"user_data":"a\nb\nc"}`, `{"user_data":"a\nB\nc"}`, "",
			edits{{Path: "user_data", Added: []string{"B"}, Removed: []string{"b"}}}},
		"long values keep their difference": {`{"image":"` + image + `:1.4"}`, `{"image":"` + image + `:1.5"}`, "",
			edits{{Path: "image", Before: "…services/checkout:1.4", After: "…services/checkout:1.5"}}},
		"so do long lines": {trusting("repo:acme/app"), trusting("repo:acme/*"), "", edits{{
			Path:    "policy",
			Added:   []string{"Allow sts:AssumeRoleWithWebIdentity for …ons.githubusercontent.com:sub=repo:acme/*}"},
			Removed: []string{"Allow sts:AssumeRoleWithWebIdentity for …ons.githubusercontent.com:sub=repo:acme/app}"},
		}}},
		"unknown": {`{"policy":"x"}`, `{}`, `,"after_unknown":{"policy":true}`, edits{{Path: "policy", Unknown: true}}},

		"marked on one side only":  {`{"a":"1"}`, `{"a":"2"}`, `,"after_sensitive":{"a":true}`, hidden},
		"a marked map has no keys": {`{"a":{"k1":"1"}}`, `{"a":{"k2":"2"}}`, `,"before_sensitive":{"a":true}`, hidden},
		"marked in another element": {`{"a":[{"v":"1"},{"v":"2"}]}`, `{"a":[{"v":"3"}]}`, `,"after_sensitive":{"a":[{"v":true}]}`,
			edits{{Path: "a", Added: []string{"v=***"}, Removed: []string{"v=***", "v=***"}}}},
		"random-looking": {`{"a":"kQ9zX2mB7vLp4Rt8Wn1c"}`, `{"a":"0123456789abcdef0123456789abcdef"}`, "", hidden},
		"a name in camel case is none": {`{"a":"AWSLambdaBasicExecutionRole"}`, `{"a":"ELBSecurityPolicy-TLS13-1-2-2021-06"}`, "",
			edits{{Path: "a", Before: "AWSLambdaBasicExecutionRole", After: "ELBSecurityPolicy-TLS13-1-2-2021-06"}}},
		"a short secret in a pair": {`{"env":[{"name":"DB_PASSWORD","value":"a1"}]}`, `{"env":[{"name":"DB_PASSWORD","value":"b2"}]}`, "",
			edits{{Path: "env[DB_PASSWORD].value", Before: policy.Masked, After: policy.Masked}}},
	} {
		entry := fmt.Sprintf(`"resource_changes":[{"address":"a.b","change":{"actions":["update"],"before":%s,"after":%s%s}}]`, test.before, test.after, test.more)
		plan, err := ReadPlan(strings.NewReader(planWith(entry)), new(heard), risk.NewReview())
		if err != nil {
			t.Fatal(name, err)
		}
		if got := plan.Changes[0].Edits; !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, test.want)
		}
	}
}

func TestASecretIsMaskedBeforeItIsCutEvenIfALaterEntryMarksIt(t *testing.T) {
	long := strings.Repeat("correct horse ", 9) + "staple"
	plan, err := ReadPlan(strings.NewReader(planWith(fmt.Sprintf(`"resource_changes":[
		{"address":"a.b","change":{"actions":["update"],"before":{"note":"x"},"after":{"note":%q}}},
		{"address":"a.c","change":{"actions":["create"],"after":{"v":%[1]q},"after_sensitive":{"v":true}}}]`, long))), new(heard), risk.NewReview())
	if want := []policy.Edit{{Path: "note", Before: "x", After: policy.Masked}}; err != nil || !reflect.DeepEqual(plan.Changes[0].Edits, want) {
		t.Errorf("got %+v, %v", plan.Changes, err)
	}
}

func TestNoEditHoldsACanary(t *testing.T) {
	plan, err := ReadPlan(bytes.NewReader(planFixture(t, "tf--canary-secrets")), new(heard), risk.NewReview())
	if err != nil {
		t.Fatal(err)
	}
	var all []policy.Edit
	for _, c := range plan.Changes {
		all = append(all, c.Edits...)
	}
	if text, _ := json.Marshal(all); len(all) == 0 || bytes.Contains(text, []byte("CANARY")) {
		t.Errorf("got %s", text)
	}
}
