package ansible

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// expected is a case's expected.json. What its folder `host` holds is on the hosts' disk beforehand.
type expected struct {
	Verdict                           string
	Args                              []string
	Changed, Blind, Failed, Unreached []string
	RanForReal                        []string            `json:"ran_for_real"`
	Acted                             []string            `json:"changed_during_preview"`
	Hosts, Items                      map[string][]string // by task
	Risk                              map[string]policy.TaskRisk
	Forbidden                         []string // in all that is returned
	Absent                            []string // from the hosts' disk afterwards
}

func TestCases(t *testing.T) {
	t.Parallel()
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) { testCases(t, binary, "testdata/cases") })
}

// TestKindsOfCase has a long playbook for each kind of thing that check mode gets wrong.
func TestKindsOfCase(t *testing.T) {
	t.Parallel()
	testtools.Slow(t)
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) { testCases(t, binary, "testdata/kinds") })
}

func testCases(t *testing.T, binary, folder string) {
	t.Helper()
	problems := map[string]policy.Problem{
		"error-group-empty":        policy.NoHostReached,
		"error-pattern-unmatched":  policy.NoHostReached,
		"error-inventory-unparsed": policy.InventoryFailed,
		"error-undefined-variable": policy.PlaybookFailed,
		"real-failures":            policy.PlaybookFailed,
		"stopped":                  policy.PlaybookFailed,
	}
	cases, err := os.ReadDir(folder)
	must(t, err)
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			t.Parallel()
			f, want := caseFixture(t, filepath.Join(folder, c.Name()))
			f.Binary = binary
			got, err := f.Check(t.Context())
			must(t, err)
			if got.Problem != problems[c.Name()] || (got.Error == "") != (want.Verdict == "ok") {
				t.Errorf("problem = %q (%s), want %q", got.Problem, got.Error, problems[c.Name()])
			}
			want.lists(t, got)
			want.details(t, policy.FoldTasks(slices.Concat(got.Changed, got.Blind, got.Unreached)))
			wantNoText(t, asJSON(t, got), want.Forbidden...)
			if slices.ContainsFunc(want.Absent, f.wrote) {
				t.Errorf("the preview wrote one of %q", want.Absent)
			}
		})
	}
}

func caseFixture(t *testing.T, folder string) (f fixture, want expected) {
	t.Helper()
	dir, err := filepath.Abs(folder)
	must(t, err)
	text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	must(t, err)
	must(t, json.Unmarshal(text, &want))
	f = newFixture(t, nil)
	f.Root = dir
	f.Dir = dir
	f.Diffs = !slices.Contains(want.Forbidden, "CANARY") // a diff has what is written
	f.Args = append(f.Args, want.Args...)
	if _, err := os.Stat(filepath.Join(dir, "host")); err == nil {
		must(t, os.CopyFS(f.out, os.DirFS(filepath.Join(dir, "host"))))
	}
	if want.Verdict == "ok" {
		want.Forbidden = append(want.Forbidden, dir)
	}
	return f, want
}

func (want expected) lists(t *testing.T, got policy.Preview) {
	t.Helper()
	wantNames(t, "changed", policy.FoldTasks(got.Changed), want.Changed...)
	wantNames(t, "blind", got.Blind, want.Blind...)
	wantNames(t, "ran for real", got.RanForReal, want.RanForReal...)
	if want.Acted != nil {
		wantNames(t, "acted", got.Acted(), want.Acted...)
	}
	if want.Failed != nil {
		wantNames(t, "failed", got.Failed, want.Failed...)
	}
	if want.Unreached != nil {
		wantNames(t, "unreached", got.Unreached, want.Unreached...)
	}
	ranked := slices.Clone(got.Changed)
	policy.RankTasks(ranked)
	if !slices.EqualFunc(ranked, got.Changed, func(a, b policy.Task) bool { return a.Key == b.Key }) {
		t.Error("the risky changes are not first")
	}
}

func (want expected) details(t *testing.T, tasks []policy.Task) {
	t.Helper()
	for _, task := range tasks {
		if hosts, ok := want.Hosts[task.Name]; ok && !slices.Equal(task.Hosts, hosts) {
			t.Errorf("%s is on %q, want %q", task.Name, task.Hosts, hosts)
		}
		if items, ok := want.Items[task.Name]; ok && !slices.Equal(task.Labels(), items) {
			t.Errorf("%s has the items %q, want %q", task.Name, task.Labels(), items)
		}
		if risk, ok := want.Risk[task.Name]; ok && task.Risk != risk {
			t.Errorf("%s %q, want %q", task.Name, task.Risk, risk)
		}
	}
}
