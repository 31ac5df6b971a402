package view

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// everyCard returns a view of a run with this preview in each state that has a card of its own kind.
func everyCard(ranForReal policy.Task, acted policy.Acts) (views []pipeline.View) {
	for _, state := range []policy.State{
		policy.Planning, policy.Waiting, policy.Applied, policy.Unneeded, policy.Failed, policy.Interrupted,
		policy.Stale, policy.Superseded, policy.Discarded, policy.Expired,
	} {
		run := &policy.Run{ID: 1, Env: "prod", State: state, Digest: "0123456789", Acted: acted}
		run.Preview = &policy.Preview{RanForReal: []policy.Task{ranForReal}}
		switch state {
		case policy.Failed, policy.Interrupted, policy.Stale:
			run.Result.Failure = &policy.Failure{Summary: "It broke."}
		case policy.Discarded:
			run.Decisions = []policy.Decision{{Action: policy.Discard, By: "noor"}}
		default:
		}
		views = append(views, pipeline.View{Run: run, Gate: policy.Gate{Env: &policy.Environment{Name: "prod"}}})
	}
	return views
}

// sendable returns a message's blocks as JSON, provided that Slack would take them.
func sendable(t *testing.T, m Message) string {
	t.Helper()
	blocks, err := json.Marshal(m.Blocks)
	if err == nil {
		_, err = blockkit.ParseMessage(blocks)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(blocks)
}

func wantNamed(t *testing.T, v pipeline.View, phrases ...string) {
	t.Helper()
	for _, text := range []string{sendable(t, Card(v, nil, "")), Describe(v)} {
		for _, phrase := range phrases {
			if !strings.Contains(text, phrase) {
				t.Errorf("%s: %q is missing from %s", v.Run.State, phrase, text)
			}
		}
		for _, denial := range []string{"Nothing was applied", "changes nothing", "reported no change"} {
			if strings.Contains(text, denial) {
				t.Errorf("%s: %q is in %s", v.Run.State, denial, text)
			}
		}
	}
}

func TestEveryCardNamesWhatActed(t *testing.T) {
	pin := policy.Task{Name: "Pin the release", Hosts: []string{"web1"}, Changed: true}
	for check, acted := range map[string]policy.Acts{"preview": {Preview: []policy.Task{pin}}, "recheck": {Recheck: []policy.Task{pin}}} {
		for _, v := range everyCard(pin, acted) {
			wantNamed(t, v, "Already changed by the "+check, "Pin the release", "web1")
			if text := Card(v, nil, "").Text; !strings.HasSuffix(text, check+" made 1 change") {
				t.Errorf("the notification is %q", text)
			}
		}
	}
}

func TestAnEarlierReleasesTasksAreNotTakenForReads(t *testing.T) {
	for _, v := range everyCard(policy.Task{Name: "Pin the release", Hosts: []string{"web1"}}, policy.Acts{}) {
		wantNamed(t, v, "Ran for real during the preview", "Pin the release")
	}
}

func TestReadsAreInTheThreadAndNotOnTheCard(t *testing.T) {
	for _, v := range everyCard(policy.Task{Name: "Ask the version", OnlyRead: true}, policy.Acts{}) {
		var thread strings.Builder
		for _, e := range Thread(v) {
			thread.WriteString(e.Text)
		}
		card := sendable(t, Card(v, nil, ""))
		if strings.Contains(card, "Ask the version") || strings.Contains(card, "⚡") || !strings.Contains(thread.String(), "Ask the version") {
			t.Errorf("%s: the card is %s, and the thread %s", v.Run.State, card, &thread)
		}
	}
}
