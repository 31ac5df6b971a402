package storage

import (
	"encoding/json"
	"os"
	"testing"
	"time"
)

// Auditors keep these hashes, and programs read these names.
func TestReleasedEventsKeepTheirTextAndHashes(t *testing.T) {
	t.Parallel()
	key, err := os.ReadFile("testdata/schema-2/key.txt")
	must(t, err)
	o := emptySQLite(t)
	o.SealKey = string(key)
	s := open(t, o)
	at := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	record(t, s,
		Event{At: at, Kind: Configured, Digest: "d1", Settings: json.RawMessage(`{"Workers":0}`)},
		Event{At: at, Kind: Moved, Env: "prod", Run: 1, State: "waiting", Commit: "c0ffee", Shown: "5404", Digest: "d2", Text: "Terraform +1 ~0 -0"},
		Event{At: at, Kind: Refused, Env: "prod", Run: 1, Action: "approve", By: "mika", Slack: "U0MIKA", Text: "<no> & 東京"},
		Event{At: at, Kind: Announced, Env: "prod"},
		Event{At: at, Kind: Decided, Env: "prod", Run: 1, Action: "approve", By: "noor", Slack: "U0NOOR"},
	)
	last, err := s.LastEvent(t.Context(), 1)
	must(t, err)
	text, err := json.Marshal(last)
	must(t, err)
	const want = `{"id":5,"at":"2026-03-01T09:00:00Z","kind":"decision","env":"prod","run":1,"action":"approve","by":"noor","slack":"U0NOOR","hash":"daecedaf8f4a882d7cb80f42bdc43de2ff55d007608aeed8400797756a66237a"}`
	if string(text) != want {
		t.Errorf("the chain ends with %s", text)
	}
}
