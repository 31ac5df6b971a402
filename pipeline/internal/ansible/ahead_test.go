package ansible

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

func TestWhatFollowsFromATaskThatThePreviewDidNotRunIsAnnounced(t *testing.T) {
	t.Parallel()
	testtools.Slow(t)
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
		f := storyFixture(t, "ahead")
		f.Binary = binary
		writeFiles(t, f.Root, map[string]string{
			"inventory.ini":      "web1" + local + "web2" + local + "web3" + local,
			"group_vars/all.yml": `disk: "{{ out }}/{{ inventory_hostname }}"`,
		})
		writeFiles(t, f.out, map[string]string{"web1/old": "old\n", "web2/old": "old\n", "web3/conf": "port=80\n"})
		preview := f.preview(t)
		wantNames(t, "changed", preview.Changed, "Add a line", "Generate")
		wantNames(t, "blind", preview.Blind,
			"Notify", "Remove", "Wanted by then", "After a handler removed it",
			"Guarded role", "After a role removed it", "By a default of that role",
			"Take it out", "By a glob", "By a pipe", "By generated variables")
	})
}

func TestAsyncTasksAreBlindSpotsAndRunInTheApply(t *testing.T) {
	t.Parallel()
	testtools.Slow(t)
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
		f := storyFixture(t, "async")
		// Ansible would write a job's file under $HOME, which the fixture moves, and look for it in the account's home.
		f.Runner.Env = append(f.Runner.Env, PrivateEnv(t.TempDir())...)
		f.Binary = binary
		preview := f.preview(t)
		wantNames(t, "changed", preview.Changed)
		wantNames(t, "blind", preview.Blind, "Start", "Poll", "Announce")
		if f.wrote("started") || f.wrote("polled") {
			t.Error("the preview ran a job")
		}

		result, _ := f.apply(t, preview)
		wantNames(t, "not shown", result.ActualChanges.NotShown)
		if result.Problem != "" || !f.wrote("started") || !f.wrote("polled") || !f.wrote("announced") {
			t.Errorf("the apply did not run every job: %s", result.Error)
		}
	})
}
