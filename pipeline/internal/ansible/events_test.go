package ansible

import (
	"bytes"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

const (
	started = `{"kind": "start", "check": true}
{"kind": "task", "task": {"id": "1", "name": "Copy", "module": "copy"}}
`
	changed = `{"kind": "result", "task_id": "1", "host": "a", "status": "ok", "changed": true}` + "\n"
	ended   = `{"kind": "end"}` + "\n"
)

func read(records string) []event {
	return newReader(strings.NewReader(records), nil, listeners{}).finish()
}

func TestRecordWithAGapIsAProblem(t *testing.T) {
	t.Parallel()
	for records, want := range map[string]string{
		started + changed + ended:    "",
		started + changed:            "before its recap",
		started + changed + `{"kind`: "before its recap",
		started + changed + `{"kind": "fault", "error": "KeyError"}` + "\n" + ended: "KeyError",
		started + changed + `{"kind": "task"}` + "\n" + ended:                       "lacks its kind or its task",
		started + changed + "garbage\n" + ended:                                     "not valid JSON",
		started + changed + `{"kind": "result", "task_id": "2"}` + "\n" + ended:     "belongs to no task",
		strings.Replace(started, "true", "false", 1) + changed + ended:              "wrong mode",
	} {
		problem, words := run{events: read(records)}.problem(checkMode)
		if (problem == policy.PlaybookFailed) != (want != "") || !strings.Contains(words, want) {
			t.Errorf("got %q (%s), want %q, for:\n%s", problem, words, want, records)
		}
	}
}

func TestLongLineThatArrivesInPieces(t *testing.T) {
	t.Parallel()
	const size = 10 << 20
	var file bytes.Buffer
	r := newReader(&file, nil, listeners{})
	file.WriteString(started + `{"kind": "result", "task_id": "1", "host": "a", "status": "ok", "changed": true, "diff": "`)
	r.catchUp()
	file.WriteString(strings.Repeat("x", size) + "\"}\n")
	if got := classify(r.finish()).Changed; len(got) != 1 || len(got[0].Diff) < size {
		t.Errorf("got %d tasks, or a short diff", len(got))
	}
}

func TestInterruptedLoopIsAccountedFor(t *testing.T) {
	t.Parallel()
	events := read(started + strings.Replace(changed, "result", "item", 1))
	wantNames(t, "not shown", actualChanges(events, policy.Preview{}).NotShown, "Copy")
}

func TestLongMessageIsCutBetweenWords(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("x", maxMessageBytes-4)
	if got := abridge(filler + " CANARY"); got != filler+" …" {
		t.Errorf("it ends in %q", got[len(got)-10:])
	}
}
