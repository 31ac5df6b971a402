package planjson

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/risk"
)

func planFixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "plans", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func planWith(sections string) string {
	return `{"format_version":"1.2","planned_values":{},` + sections + `}`
}

func TestPlanCounts(t *testing.T) {
	for name, want := range map[string]struct {
		counts           policy.Counts
		empty, providers bool
	}{
		"tf--no-op":                   {empty: true},
		"tf--no-resource-changes-key": {empty: true, providers: true},
		"tf--forget":                  {counts: policy.Counts{Forget: 1}},
		"tf--moved-and-import":        {counts: policy.Counts{Import: 1, Move: 1}},
		"tf--replace-both-orders":     {counts: policy.Counts{Add: 2, Destroy: 2}},
		"tf--action-invocation":       {counts: policy.Counts{Add: 1}, providers: true},
		"tf--canary-secrets":          {counts: policy.Counts{Add: 4, Change: 4, Destroy: 3, Import: 1}, providers: true},
	} {
		plan, err := ReadPlan(bytes.NewReader(planFixture(t, name)), nil, risk.NewReview())
		if err != nil || plan.Counts() != want.counts || plan.Empty() != want.empty || plan.UsesProviders != want.providers {
			t.Errorf("%s: got %+v, empty %t, providers %t, %v; want %+v", name, plan.Counts(), plan.Empty(), plan.UsesProviders, err, want)
		}
	}
}

func TestPlanEmpty(t *testing.T) {
	for sections, want := range map[string]bool{
		`"resource_changes":[{"address":"data.a.b","change":{"actions":["read"]}}]`:      true,
		`"resource_changes":[{"address":"ephemeral.a.b","change":{"actions":["open"]}}]`: true,
		`"resource_drift":[{"address":"a.b","change":{"actions":["delete"]}}]`:           true,
		`"output_changes":{"a":{"actions":["no-op"]}}`:                                   true,
		`"output_changes":{"a":{"actions":["delete"]}}`:                                  false,
		`"resource_changes":[{"address":"a.b","change":{"actions":["melt"]}}]`:           false,
		`"action_invocations":[{"address":"action.a.b"}]`:                                false,
		`"complete":false`:                        false,
		`"deferred_changes":[{}],"complete":true`: false,
		`"deferred_action_invocations":[{}]`:      false,
	} {
		if plan, err := ReadPlan(strings.NewReader(planWith(sections)), nil, risk.NewReview()); err != nil || plan.Empty() != want {
			t.Errorf("%s: empty = %t, %v; want %t", sections, plan.Empty(), err, want)
		}
	}
}

func TestReadPlanKeepsNamesOnly(t *testing.T) {
	plan, err := ReadPlan(strings.NewReader(planWith(`"resource_changes":[
		{"address":"a.b","previous_address":"a.old","action_reason":"why","change":{"actions":["delete","create"],
			"before":{"arn":"x","same":1,"size":9007199254740992,"tags":{"k":"v"},"rules":[{}]},
			"after":{"same":1,"size":9007199254740993,"tags":{"k":"w"},"rules":[{}]},
			"after_unknown":{"arn":true,"same":false,"rules":[{"id":true}]},
			"replace_paths":[["tags","k"],["tags","l"],[]]}},
		{"address":"a.b","deposed":"00ff","change":{"actions":["delete"],"before":{"arn":"x"}}}]`)), nil, risk.NewReview())
	want := []policy.Change{
		{
			Address: "a.b", PreviousAddress: "a.old", Actions: []string{"delete", "create"}, Reason: "why",
			Attributes: []string{"rules", "size", "tags", "arn"}, ForcedBy: []string{"tags"},
		},
		{Address: "a.b", Deposed: "00ff", Actions: []string{"delete"}},
	}
	if len(plan.Changes) > 1 && plan.Changes[0].Values == plan.Changes[1].Values {
		t.Error("two objects with different values have the same hash")
	}
	for i := range plan.Changes {
		plan.Changes[i].Values = ""
	}
	if err != nil || !reflect.DeepEqual(plan.Changes, want) {
		t.Fatalf("got %+v, %v\nwant %+v", plan.Changes, err, want)
	}
	if want[0].Key() == want[1].Key() {
		t.Errorf("a deposed object shares the key %q", want[0].Key())
	}
}

// A pull request's hashes are stored, and compared with those of a run that a later version may read.
func TestValuesAreHashedAsEncodingJSONWritesThem(t *testing.T) {
	plan, err := ReadPlan(strings.NewReader(planWith(`"resource_changes":[{"address":"a.b","change":{"actions":["create"],
		"after":{"z": [1.0, true, null, {}, []], "a": 1, "a": "<\u00e9\/`+"\xff"+`"}}}]`)), nil, risk.NewReview())
	want := fmt.Sprintf("%x", sha256.Sum256([]byte(`{"a":"\u003cé/`+"\ufffd"+`","z":[1.0,true,null,{},[]]}`)))
	if err != nil || plan.Changes[0].Values != want {
		t.Errorf("got %+v, %v; want %s", plan.Changes, err, want)
	}
}

func TestReadPlanMatchesNamesAsEncodingJSONDoes(t *testing.T) {
	plan, err := ReadPlan(strings.NewReader(planWith(`"complete":null,"resource_changes":[
		{"address":"a.b","address":null,"change":{"actions":["no-op"],"ACTIONS":["delete"],"act_ions":["no-op"]}}]`)), nil, risk.NewReview())
	if err != nil || plan.Incomplete || plan.Counts() != (policy.Counts{Destroy: 1}) {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestReadPlanRefuses(t *testing.T) {
	whole := planWith(`"resource_changes":[]`)
	for _, test := range []struct{ input, reason string }{
		{"", "empty"},
		{" \r\n", "empty"},
		{"PK\x03\x04CANARY", "terraform show -json"},
		{"[]", "terraform show -json"},
		{"null", "not a plan"},
		{"{}", "not a plan"},
		{`{"@level":"info","@message":"CANARY"}` + "\n{}", "plan -json"},
		{`{"format_version":"1.0","values":{}}`, "not a plan"},
		{`{"format_version":"1.0","planned_values":null}`, "not a plan"},
		{`{"format_version":"2.0","planned_values":{}}`, "format_version"},
		{`{"format_version":"CANARY","planned_values":{}}`, "format_version"},
		{`{"planned_values":{}}`, "format_version"},
		{whole + whole, "more data"},
		{whole + "]", "more data"},
		{planWith(`"errored":true`), "errored"},
		{planWith(`"errored":"CANARY"`), "wrong type"},
		{planWith(`"errored":true,"errored":false`), "repeated"},
		{planWith(`"variables":CANARY`), "invalid JSON"},
		{planWith(`"resource_changes":{}`), "wrong type"},
		{planWith(`"resource_changes":[{"address":"a.b","type":["CANARY"],"change":{"actions":["create"]}}]`), "wrong type"},
		{planWith(`"resource_changes":[{"address":"a.b","change":{"actions":["create"],"importing":"CANARY"}}]`), "wrong type"},
		{planWith(`"resource_changes":[{"address":"a.b","change":{"actions":["create"],"after":{"a":CANARY}}}]`), "invalid JSON"},
		{planWith(`"prior_state":{"values":{"root_module":{"resources":[{"values":{"a":"CANARY",}}]}}}`), "invalid JSON"},
		{planWith(`"resource_changes":[null]`), "null entry"},
		{planWith(`"output_changes":{"a":null}`), "null entry"},
		{planWith(`"action_invocations":[{}]`), "no address"},
		{planWith(`"resource_changes":[{"address":"a.b"}]`), "no change"},
		{planWith(`"resource_changes":[{"address":"a.b","change":{"actions":[]}}]`), "no actions"},
		{planWith(`"resource_changes":[{"change":{"actions":["delete"]}}]`), "no address"},
		{`{"planned_values":` + strings.Repeat(`{"root_module":`, 2*maxDepth), "nesting"},
	} {
		_, err := ReadPlan(strings.NewReader(test.input), nil, risk.NewReview())
		if err == nil || !strings.Contains(err.Error(), test.reason) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%.80q: got %v, want %q and no values", test.input, err, test.reason)
		}
	}
}

func TestReadPlanRefusesEveryTruncation(t *testing.T) {
	data := bytes.TrimSpace(planFixture(t, "tf--action-invocation"))
	for length := 1; length < len(data); length++ {
		if _, err := ReadPlan(bytes.NewReader(data[:length]), nil, risk.NewReview()); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("the first %d bytes: got %v", length, err)
		}
	}
}

func TestAFailedReadIsNotBlamedOnThePlan(t *testing.T) {
	data, broken := bytes.TrimSpace(planFixture(t, "tf--action-invocation")), errors.New("the disk failed")
	for length := range len(data) {
		_, err := ReadPlan(io.MultiReader(bytes.NewReader(data[:length]), iotest.ErrReader(broken)), new(heard), risk.NewReview())
		if !errors.Is(err, broken) || strings.Contains(err.Error(), "jsontext") {
			t.Fatalf("after %d bytes: got %v", length, err)
		}
	}
}

func planSecretsIn(input string) ([]string, error) {
	var told heard
	_, err := ReadPlan(strings.NewReader(input), &told, risk.NewReview())
	slices.Sort(told.marked)
	return slices.Compact(told.marked), err
}

type heard struct{ marked, named []string }

func (h *heard) AddMarked(value string) { h.marked = append(h.marked, value) }
func (h *heard) AddNamed(value string)  { h.named = append(h.named, value) }
func (*heard) AddWithin(string)         {}
func (*heard) AddAddress(string)        {}

func TestReadPlanFindsNamedSecretsInEachSection(t *testing.T) {
	const old = `{"address":"a.b","change":{"actions":["delete"],"before":{"api_token":"S","name":"plain"}}}`
	for _, sections := range []string{
		`"resource_changes":[` + old + `]`,
		`"resource_changes":[{"address":"a.b","change":{"actions":["create"],"after":{"input":{"dbPassword":"S"}}}}]`,
		`"resource_drift":[` + old + `]`,
		`"deferred_changes":[{"resource_change":` + old + `}]`,
		`"action_invocations":[{"address":"action.a.b","config_values":{"token":"S"}}]`,
		`"output_changes":{"password":{"actions":["create"],"after":"S"},"host":{"actions":["create"],"after":"plain"}}`,
		`"prior_state":{"values":{"root_module":{"resources":[{"mode":"data","values":{"token":"S"}}]}}}`,
		`"variables":{"db_password":{"value":"S"},"password_length":{"value":16}}`,
		`"configuration":{"root_module":{"module_calls":{"m":{"expressions":{"token":{"constant_value":"S"}}}}}}`,
		`"configuration":{"root_module":{"module_calls":{"m":{"module":{"variables":{"token":{"default":"S"}}}}}}}`,
	} {
		var told heard
		if _, err := ReadPlan(strings.NewReader(planWith(sections)), &told, risk.NewReview()); err != nil || !slices.Equal(told.named, []string{"S"}) {
			t.Errorf("%s: got %q, %v", sections, told.named, err)
		}
	}
}

func TestReadPlanTellsEveryMarkedValue(t *testing.T) {
	data := string(planFixture(t, "tf--canary-secrets"))
	want := slices.DeleteFunc(regexp.MustCompile(`CANARY\w+`).FindAllString(data, -1), func(canary string) bool {
		return canary == "CANARY_import_id" || canary == "CANARY_provider_constant" // Terraform does not mark these
	})
	slices.Sort(want)
	if told, err := planSecretsIn(data); err != nil || !slices.Equal(told, slices.Compact(want)) {
		t.Errorf("got %q, %v", told, err)
	}
}

func TestReadPlanFindsSecretsInEachSection(t *testing.T) {
	const change = `{"address":"a.b","change":{"actions":["no-op"],"before":{"Name":"S"},"before_sensitive":true}}`
	for _, sections := range []string{
		`"resource_changes":[` + change + `]`,
		`"resource_drift":[` + change + `]`,
		`"deferred_changes":[{"resource_change":` + change + `}]`,
		`"output_changes":{"o":{"actions":["create"],"after":{"user_name":"S","S":true},"after_sensitive":true}}`,
		`"prior_state":{"values":{"outputs":{"o":{"value":"S","sensitive":true},"p":{"value":"plain"}}}}`,
		`"prior_state":{"values":{"root_module":{"child_modules":[{"resources":[{"values":{"l":["plain","S"]},"sensitive_values":{"l":[false,true]}}]}]}}}`,
		`"configuration":{"root_module":{"variables":{"v":{"sensitive":true},"w":{}}}},"variables":{"v":{"value":"S"},"w":{"value":"plain"}}`,
		`"configuration":{"root_module":{"module_calls":{"m":{"expressions":{"v":{"constant_value":"S"}},"module":{"variables":{"v":{"sensitive":true}}}}}}}`,
	} {
		if told, err := planSecretsIn(planWith(`"errored":true,` + sections)); err == nil || !slices.Equal(told, []string{"S"}) {
			t.Errorf("%s: got %q, %v; want the secret, then an error", sections, told, err)
		}
	}
}

// heapWatcher notes the most that was live whenever its reader ran dry.
type heapWatcher struct{ peak *uint64 }

func (w heapWatcher) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	*w.peak = max(*w.peak, stats.HeapAlloc)
	return 0, io.EOF
}

func TestReadPlanStreams(t *testing.T) {
	const entries, entrySize = 256, 64 << 10
	value := `{"v":"` + strings.Repeat("x", entrySize) + `"}`
	entry := `{"address":"a.b","values":` + value + `,"change":{"actions":["no-op"],"before":` + value + `}}`
	var before, peak uint64
	var input []io.Reader
	for _, opening := range []string{
		`{"format_version":"1.2","planned_values":{"root_module":{"resources":[`,
		`]}},"prior_state":{"values":{"root_module":{"resources":[`,
		`]}}},"resource_changes":[`,
	} {
		input = append(input, strings.NewReader(opening))
		for range entries / 2 {
			input = append(input, strings.NewReader(entry), strings.NewReader(","))
		}
		input = append(input, heapWatcher{&peak}, strings.NewReader(entry))
	}
	_, _ = heapWatcher{&before}.Read(nil)
	if _, err := ReadPlan(io.MultiReader(append(input, strings.NewReader("]}"))...), new(heard), risk.NewReview()); err != nil {
		t.Fatal(err)
	}
	if peak > before+entries*entrySize/4 {
		t.Errorf("the heap grew by %d bytes on sections of %d", peak-before, entries*entrySize)
	}
}

func TestAPlanOfUnknownSizeIsRefusedAtTheLimit(t *testing.T) {
	text := planWith(`"errored":false`)
	size := int64(len(text))
	for limit, want := range map[int64]error{size: nil, size - 1: errTooLarge, 5: errTooLarge} {
		if _, err := (&planReader{risks: reviewer{Review: risk.NewReview()}}).readUpTo(limit, strings.NewReader(text)); !errors.Is(err, want) {
			t.Errorf("%d bytes with a limit of %d: got %v, want %v", size, limit, err, want)
		}
	}
	if CheckPlanSize(512<<20) != nil || CheckPlanSize(512<<20+1) == nil {
		t.Error("the limit is not 512 MB")
	}
}

func planSeeds(t testing.TB) (seeds []string) {
	for _, name := range []string{"tf--action-invocation", "tf--errored", "tf--moved-and-import", "tofu--replace-both-orders"} {
		var seed bytes.Buffer
		if err := json.Compact(&seed, planFixture(t, name)); err != nil {
			t.Fatal(err)
		}
		seeds = append(seeds, seed.String())
	}
	return seeds
}

func readsSoundly(t *testing.T, text string) {
	plan, err := ReadPlan(strings.NewReader(text), nil, risk.NewReview())
	if err == nil && !json.Valid([]byte(text)) {
		t.Fatalf("accepted what is not JSON: %q", text)
	}
	if err != nil && !reflect.DeepEqual(plan, policy.Plan{}) {
		t.Fatalf("gave %+v along with %v for %q", plan, err, text)
	}
	if again, err := ReadPlan(strings.NewReader(text), new(heard), risk.NewReview()); err == nil && !reflect.DeepEqual(plan, withoutEdits(again)) {
		t.Fatalf("asking for secrets changed %+v to %+v for %q", plan, again, text)
	}
	var visited []policy.Change
	skimmed, skimErr := SkimPlan(strings.NewReader(text), risk.NewReview(), func(c policy.Change) { visited = append(visited, c) })
	if skimErr == nil {
		skimmed.Changes = append(skimmed.Changes, visited...)
	}
	for i := range plan.Changes {
		c := &plan.Changes[i]
		c.Attributes, c.ForcedBy, c.Values = nil, nil, ""
	}
	if (err == nil) != (skimErr == nil) || !reflect.DeepEqual(plan, skimmed) {
		t.Fatalf("skimming gave %+v, %v and reading %+v, %v for %q", skimmed, skimErr, plan, err, text)
	}
}

func FuzzReadPlan(f *testing.F) {
	for _, seed := range planSeeds(f) {
		f.Add(seed)
	}
	f.Fuzz(readsSoundly)
}

func TestMutatedPlans(t *testing.T) {
	testtools.Long(t)
	for text := range testtools.Mutants(10000, planSeeds(t)...) {
		readsSoundly(t, text)
	}
}
