package ansible

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

var recordSeeds = []string{
	started + changed + ended,
	`{"kind":"start","check":true}
{"kind":"secret","secret":"hunter2"}
{"kind":"play","task":{"name":"Web","file":"site.yml","line":1}}
{"kind":"no_hosts"}
{"kind":"task","task":{"id":"1","module":"command","parents":[{"file":"a.yml"}]}}
{"kind":"judged","task_id":"1","host":"a","verdicts":[{"doubt":{"reason":"unsupported"}}],"unseen":[{"task":{"id":"3"}}]}
{"kind":"result","task_id":"1","host":"a","status":"skipped"}
{"kind":"task","task":{"id":"2","module":"copy"}}
{"kind":"item","task_id":"2","host":"a","status":"ok","changed":true}
{"kind":"judged","task_id":"2","host":"a","verdicts":[{"item":"ab","label":"ann","delegate":"b"},{}]}
{"kind":"result","task_id":"2","host":"a","status":"failed","error":"denied"}
{"kind":"unreached","task":{"name":"Web"},"unseen":[{"task":{"id":"4"},"hosts":["a"]}]}
{"kind":"handlers","handlers":[{"id":"3","name":"Restart","handler":true}]}
{"kind":"end","recap":{"a":{"ok":1,"failures":1}}}
`,
}

// judgesSoundly takes records through all that reads them, in one piece and in two.
func judgesSoundly(t *testing.T, records string) {
	narrator := narrator{out: io.Discard}
	events := newReader(strings.NewReader(records), nil, listeners{watch: narrator.tell}).finish()
	preview := classify(events)
	actualChanges(events, preview)
	tasksRun(events)
	problem, _ := run{events: events}.problem(checkMode)
	lines := slices.Collect(strings.Lines(records))
	garbled := slices.ContainsFunc(lines, func(line string) bool { return strings.HasSuffix(line, "\n") && !json.Valid([]byte(line)) })
	if garbled && problem == "" {
		t.Fatalf("no problem with a record that has a gap:\n%s", records)
	}

	file := bytes.NewBufferString(records[:len(records)/2])
	r := newReader(file, nil, listeners{})
	r.catchUp()
	file.WriteString(records[len(records)/2:])
	if again := r.finish(); len(again) != len(events) {
		t.Fatalf("%d events in one piece, and %d in two:\n%s", len(events), len(again), records)
	}
}

func FuzzEvents(f *testing.F) {
	for _, seed := range recordSeeds {
		f.Add(seed)
	}
	f.Fuzz(judgesSoundly)
}

func TestMutatedEvents(t *testing.T) {
	t.Parallel()
	for records := range testtools.Mutants(12000, recordSeeds...) {
		judgesSoundly(t, records)
	}
}
