package ansible

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

// storyFixture has the playbook of a folder of testdata.
func storyFixture(t *testing.T, story string) fixture {
	f := newFixture(t, nil)
	must(t, os.CopyFS(f.Dir, os.DirFS(filepath.Join("testdata", story))))
	return f
}

func (f fixture) apply(t *testing.T, preview policy.Preview) (Result, string) {
	t.Helper()
	var log strings.Builder
	result, err := f.Apply(t.Context(), preview, &log)
	must(t, err)
	return result, log.String()
}

func TestAccountOfWhatWasShown(t *testing.T) {
	t.Parallel()
	f := storyFixture(t, "shown")
	preview := f.preview(t)
	wantNames(t, "blind", preview.Blind,
		"Migrate", "Guarded include", "Restart {{ service }}", "Chained", "Role handler", "Ignored", "Late hosts")
	wantText(t, strings.Join(preview.Warnings, "\n"), `"Late hosts"`, `pattern "late"`)

	result, log := f.apply(t, preview)
	if result.Problem != "" {
		t.Fatal(result.Error)
	}
	wantNames(t, "predicted", result.ActualChanges.Predicted, "Write {{ password }}", "Role task")
	wantNames(t, "announced", result.ActualChanges.Announced,
		"Migrate", "Inside the include", "Restart {{ service }}", "Chained", "Role handler", "Forced", "On a late host")
	wantNames(t, "not shown", result.ActualChanges.NotShown)
	for _, task := range slices.Concat(result.ActualChanges.Predicted, result.ActualChanges.Announced) {
		sameID := func(other policy.Task) bool { return other.ID == task.ID && other.Name == task.Name }
		if task.ID == "" || task.Module != "debug" && !slices.ContainsFunc(result.Tasks, sameID) {
			t.Errorf("%+v is not among the tasks that ran", task)
		}
	}
	wantText(t, log, "PLAY web\n", "TASK Write {{ password }} (site.yml:", "  changed: web1\n", "HANDLER Chained",
		"  failed, ignored: web1\n", "as expected", "RECAP\n  web1: ok=")
	wantNoText(t, log+asJSON(t, preview)+asJSON(t, result), "CANARY")
}

func TestWhatHidesBehindAnOrdinarySkipIsAnnounced(t *testing.T) {
	t.Parallel()
	f := storyFixture(t, "limits")
	result, _ := f.apply(t, f.preview(t))
	if result.Problem != "" {
		t.Fatal(result.Error)
	}
	wantNames(t, "predicted", result.ActualChanges.Predicted, "Create", "Rest of the block")
	wantNames(t, "announced", policy.FoldTasks(result.ActualChanges.Announced),
		"After a stat", "Guarded through vars", "Each turn", "False failure", "Template that reads a blind spot", "After end_host")
	wantNames(t, "not shown", result.ActualChanges.NotShown)
}

func TestAnItemThatAppearsAfterThePreviewIsNotShown(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"site.yml": onWeb + `
    - {find: {paths: "{{ out }}"}, register: found}
    - {name: Remove, file: {path: "{{ item.path }}", state: absent}, loop: "{{ found.files }}"}
    - {name: Only checks, copy: {content: x, dest: "{{ out }}/never"}, check_mode: true}
`})
	f.Mask = strings.NewReplacer(f.out, "***").Replace
	writeFiles(t, f.out, map[string]string{"first": ""})
	preview := f.preview(t)
	writeFiles(t, f.out, map[string]string{"second": ""})
	recheck := f.preview(t)
	if news := recheck.Exceeds(&preview); !slices.Equal(news, []string{`"Remove" would now change web1, for ***/second.`}) {
		t.Errorf("the recheck found %q", news)
	}
	result, _ := f.apply(t, preview)
	wantNames(t, "predicted", result.ActualChanges.Predicted, "Remove")
	if missed := result.ActualChanges.NotShown; len(missed) != 1 || !slices.Equal(missed[0].Labels(), []string{"***/second"}) {
		t.Errorf("not shown = %+v", missed)
	}
}

func TestAccountGoesByHostUnderItsAlias(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"site.yml": onWeb + "    - file: {path: '{{ out }}/{{ inventory_hostname }}', state: touch}\n"})
	f.Alias = strings.NewReplacer("web", "alias").Replace
	preview := f.preview(t)
	writeFiles(t, f.Dir, map[string]string{"inventory.ini": oneHost + "web2" + local})
	result, log := f.apply(t, preview)
	wantText(t, asJSON(t, result), `"predicted":[{"task":"file","hosts":["alias1"]`, `"not_shown":[{"task":"file","hosts":["alias2"]`)
	wantText(t, log, "changed: alias2", "alias1: ok=1")
	wantNoText(t, log+asJSON(t, preview)+asJSON(t, result), "web1", "web2")
}

func TestFailedApplyOfAnAbsentPreview(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"site.yml": onWeb + `
    - {name: First, command: "true"}
    - name: Second
      shell: echo disk is full >&2; exit 3; CANARY
    - {name: Third, command: "true"}
`})
	result, log := f.apply(t, policy.Preview{Absent: true})
	if result.Problem != policy.PlaybookFailed {
		t.Errorf("problem = %q", result.Problem)
	}
	wantNames(t, "announced", result.ActualChanges.Announced, "First", "Second")
	wantText(t, result.Error, `"Second" (site.yml:6) failed on web1`, "disk is full")
	wantText(t, log, "  failed: web1\n", "    disk is full\n", "failed=1")
	wantNoText(t, log+result.Error, "CANARY")
}

func TestApplyThatDidNothingIsAProblem(t *testing.T) {
	t.Parallel()
	for arg, want := range map[string]policy.Problem{"--check": policy.PlaybookFailed, "--tags=typo": policy.NoHostReached} {
		f := newFixture(t, map[string]string{"site.yml": onWeb + "    - ping:\n"})
		f.Args = append(f.Args, arg)
		if result, _ := f.apply(t, policy.Preview{}); result.Problem != want {
			t.Errorf("with %s: problem = %q, want %q", arg, result.Problem, want)
		}
	}
}

// cancelAt cancels once its text has been logged.
type cancelAt struct {
	text   string
	cancel context.CancelFunc
}

func (c cancelAt) Write(line []byte) (int, error) {
	if strings.Contains(string(line), c.text) {
		c.cancel()
	}
	return len(line), nil
}

func TestCancelKeepsTheAccountSoFar(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"site.yml": onWeb + `
    - {name: Done, command: "true"}
    - {name: Slow, command: sleep 60}
    - {name: Never, command: "touch {{ out }}/never"}
`})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := f.Apply(ctx, policy.Preview{Absent: true}, cancelAt{"TASK Slow", cancel})
	if !errors.Is(err, context.Canceled) || f.wrote("never") {
		t.Errorf("err = %v, went on = %t", err, f.wrote("never"))
	}
	if done := result.ActualChanges.Announced; len(done) == 0 || done[0].Name != "Done" {
		t.Errorf("announced = %+v", done)
	}
}

const dropsAnInterrupt = `
import signal
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"

    def v2_playbook_on_play_start(self, play):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            pass
`

func TestInterruptThatPythonDropsStillStopsTheRun(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{
		"callback_plugins/drops.py": dropsAnInterrupt,
		"site.yml":                  onWeb + "    - raw: touch {{ out }}/never\n",
	})
	result, _ := f.apply(t, policy.Preview{})
	wantText(t, result.Error, "interrupted")
	if f.wrote("never") {
		t.Error("the run went on")
	}
}

func TestMissingProgramIsAnError(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.Binary = filepath.Join(f.Dir, "ansible-playbook")
	if _, err := f.Apply(t.Context(), policy.Preview{}, io.Discard); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("err = %v", err)
	}
}
