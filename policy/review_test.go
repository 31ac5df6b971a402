package policy_test

import (
	"reflect"
	"testing"

	"github.com/plangate/plangate/policy"
)

func updating(addressesAndValues ...string) *policy.Plan {
	plan := &policy.Plan{}
	for i := 0; i < len(addressesAndValues); i += 2 {
		plan.Changes = append(plan.Changes, policy.Change{Address: addressesAndValues[i], Values: addressesAndValues[i+1], Actions: []string{"update"}})
	}
	return plan
}

func TestCompareWithWhatReviewersSaw(t *testing.T) {
	run := &policy.Run{Range: []policy.Commit{
		{Exempt: true, Pulls: []policy.Pull{{Number: 9}}},
		{Pulls: []policy.Pull{{Number: 1, Head: "one"}}},
		{Pulls: []policy.Pull{{Number: 1, Head: "one"}}},
		{Pulls: []policy.Pull{{Number: 2, Head: "two"}}},
	}}
	motdOn := func(hosts ...string) *policy.Preview {
		return &policy.Preview{Changed: []policy.Task{{Name: "Write motd", Hosts: hosts}}}
	}
	result := policy.PreviewResult{Plan: updating("app", "v2", "db", "large"), Preview: motdOn("web1", "web2")}
	app := &policy.PullPreview{Head: "one", Plan: updating("app", "v2"), Preview: motdOn("web2", "web1")}
	for name, c := range map[string]struct {
		first, second *policy.PullPreview
		want          policy.Review
	}{
		"the sum of both": {app, &policy.PullPreview{Head: "two", Code: "code", Plan: updating("db", "large")}, policy.Review{Compared: []int{1, 2}}},
		"every difference": {
			&policy.PullPreview{Head: "one", Plan: updating("app", "v1", "cache", "v1"), Preview: motdOn("web1")}, nil,
			policy.Review{Compared: []int{1}, Unpreviewed: []int{2}, OtherCode: true, Differences: []string{
				"New: update db", "Other values: update app", "Other hosts: Write motd", "No longer planned: update cache",
			}},
		},
		"an earlier commit, and a failure": {
			&policy.PullPreview{Head: "earlier"}, &policy.PullPreview{Head: "two", Failure: &policy.Failure{}},
			policy.Review{Unpreviewed: []int{1, 2}, OtherCode: true},
		},
	} {
		if got := run.Compare(result, "code", map[int]*policy.PullPreview{1: c.first, 2: c.second}); !reflect.DeepEqual(got, &c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
	if got := (&policy.Run{}).Compare(result, "code", nil); got != nil {
		t.Errorf("a run with no pull request got %+v", got)
	}
}

func TestReviewersSawTheFirstPreviewThatWorkedForTheLastCommit(t *testing.T) {
	failed, first := &policy.PullPreview{Head: "one", Failure: &policy.Failure{}}, &policy.PullPreview{Head: "one", Code: "first"}
	second, third, pushed := &policy.PullPreview{Head: "one"}, &policy.PullPreview{Head: "one"}, &policy.PullPreview{Head: "two"}
	var last *policy.PullPreview
	for _, preview := range []*policy.PullPreview{failed, first, second, third, pushed} {
		preview.Succeed(last)
		last = preview
	}
	if first.Reviewed != nil || third.Reviewed != first || pushed.Reviewed != nil {
		t.Errorf("reviewed: %+v, then %+v, and after a push %+v", first.Reviewed, third.Reviewed, pushed.Reviewed)
	}
}

func TestUnmergedCodeIsTrustedByPinnedIDAlone(t *testing.T) {
	for author, want := range map[policy.Identity]bool{
		{ID: 1, Login: "mika"}: true, {ID: 1, Login: "renamed"}: true,
		{ID: 99, Login: "mika"}: false, {Login: "mika", Email: "mika@example.com"}: false,
	} {
		if got := newGate().CanPreviewPull(author); got != want {
			t.Errorf("%#v is trusted: %t", author, got)
		}
	}
}
