package ansible

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestAChangeMadeForRealIsToldFromARead(t *testing.T) {
	t.Parallel()
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
		f := storyFixture(t, "acted")
		f.Binary = binary
		writeFiles(t, f.Dir, map[string]string{"inventory.ini": oneHost + "web2" + local})
		writeFiles(t, f.out, map[string]string{"quiet": "old\n"})
		var told []policy.Task
		f.Acted = func(tasks []policy.Task) error {
			told = append(told, tasks...)
			return nil
		}

		preview, err := f.Check(t.Context())
		must(t, err)
		want := []string{
			`"In a role" really changed web1`,
			`"In an include" really changed web1`,
			`"Quiet write" really changed web1`,
			`"Changed and failed" really changed web1`,
			`"Delegated" really changed web1 (delegated to web2)`,
			`"Handler" really changed web1`,
			`"On one host" really changed web2`,
			`"Fails" broke off and may have changed web1`,
		}
		wantActs(t, preview.Acted(), want...)
		wantActs(t, told, want...)
		wantNames(t, "reads", preview.Reads(), "Read", "Probe")
		wantNames(t, "unknown", preview.EffectUnknown())
		wantNames(t, "predicted", preview.Changed, "Predicted only", "On the controller")
		wantNoText(t, asJSON(t, preview), "CANARY")
	})
}

func wantActs(t *testing.T, acted []policy.Task, want ...string) {
	t.Helper()
	if got := policy.DescribeActs(acted); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestWhatAnInterruptedTaskDid(t *testing.T) {
	t.Parallel()
	const (
		begun     = `{"kind": "begun", "task_id": "1", "host": "a"}` + "\n"
		concealed = `{"kind": "concealed", "task_id": "1", "host": "a", "concealed": "change"}` + "\n"
		item      = `{"kind": "item", "task_id": "1", "host": "a", "status": "ok", "real": true}` + "\n"
		maybe     = `"Copy" broke off and may have changed a`
		surely    = `"Copy" really changed a`
	)
	for records, want := range map[string][]string{
		"":                       nil,
		begun:                    {maybe},
		begun + concealed:        {surely},
		begun + item + begun:     {maybe},
		begun + concealed + item: {surely},
		begun + strings.Replace(item, "item", "result", 1): nil,
	} {
		wantActs(t, new(classify(read(started+records))).Acted(), want...)
	}
}

func TestActsAreToldBeforeTheNextTaskAndAgainIfThatFailed(t *testing.T) {
	t.Parallel()
	records := started + strings.Replace(changed, `"ok"`, `"ok", "real": true`, 1) + `{"kind": "task", "task": {"id": "2"}}` + "\n"
	for first, want := range map[error]int{nil: 1, errors.New("the database is away"): 2} {
		calls := 0
		w := witness{told: map[visit]bool{}, tell: func(tasks []policy.Task) error {
			wantActs(t, tasks, `"Copy" really changed a`)
			calls++
			if calls == 1 {
				return first
			}
			return nil
		}}
		events := newReader(strings.NewReader(records), nil, listeners{watch: w.watch}).finish()
		early := calls
		must(t, w.report(ranForReal(events)))
		if early != 1 || calls != want {
			t.Errorf("after %v: told %d times during the check and %d in all, want 1 and %d", first, early, calls, want)
		}
	}
}
