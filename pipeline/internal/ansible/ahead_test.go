package ansible

import (
	"strings"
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

func TestABlindSpotsInputsCoverTheFilesThatItWouldRun(t *testing.T) {
	t.Parallel()
	testtools.Slow(t)
	inputs := func(version string) map[string]string {
		f := newFixture(t, map[string]string{
			"site.yml": onWeb + `    - {name: Unrelated, command: sh bin/other.sh}
    - {name: Local script, command: "sh '{{ playbook_dir }}/bin/run.sh'", delegate_to: localhost}
    - {name: Guarded include, include_tasks: more.yml, when: not ansible_check_mode}
`,
			"more.yml":         "- template: {src: app.j2, dest: /etc/app}\n",
			"bin/other.sh":     "true",
			"bin/run.sh":       version,
			"templates/app.j2": version,
		})
		byName := map[string]string{}
		for _, task := range f.preview(t).Blind {
			byName[task.Name] = strings.Join(task.Inputs, " ")
		}
		return byName
	}
	before, after := inputs("1"), inputs("2")
	for name, changes := range map[string]bool{"Unrelated": false, "Local script": true, "Guarded include": true} {
		if before[name] == "" || (before[name] != after[name]) != changes {
			t.Errorf("the inputs of %s went from %q to %q", name, before[name], after[name])
		}
	}
}
