package ansible

import (
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestTasksKeepTheirIDsAcrossCommits(t *testing.T) {
	t.Parallel()
	const site = onWeb + `
    - {name: Dropped, raw: "true"}
    - {name: Twin, raw: echo one, tags: first}
    - block:
        - {name: Twin, raw: echo two}
        - {ansible.builtin.raw: echo three, tags: first}
    - {raw: echo four}
    - {name: Switched off, raw: "true", when: false}
    - {name: Only talk, debug: {}}
    - {include_tasks: more.yml, loop: [1, 2]}
    - meta: flush_handlers
  handlers:
    - {name: Never notified, raw: "true"}
`
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
		f := newFixture(t, map[string]string{"site.yml": site, "more.yml": "- {name: Twin, raw: 'true', check_mode: false}\n"})
		f.Binary = binary
		before := f.preview(t).Tasks
		wantNames(t, "seen", before, "Dropped", "Twin", "Twin", "raw", "raw", "Switched off", "Twin", "Never notified")

		// The later namesakes keep their turn, although this run never comes to the first ones.
		edit := strings.NewReplacer(`- {name: Dropped, raw: "true"}`, "\n\n\n", "echo two", "echo 2")
		writeFiles(t, f.Dir, map[string]string{"site.yml": edit.Replace(site)})
		f.Args = append(f.Args, "--skip-tags=first")
		result, _ := f.apply(t, policy.Preview{})
		same := func(a, b policy.Task) bool { // only the one that was edited has another fingerprint
			return a.ID == b.ID && a.File == b.File && a.Module == "raw" && (a.Fingerprint == b.Fingerprint) == (a.ID != before[2].ID)
		}
		if want := []policy.Task{before[2], before[4], before[6]}; !slices.EqualFunc(result.Tasks, want, same) {
			t.Errorf("ran %+v, want %+v", result.Tasks, want)
		}
	})
}
