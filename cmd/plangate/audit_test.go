package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// makeAudit writes five events to a store that stays open, as a running bot's does.
func makeAudit(t *testing.T) (r record, dataDir string) {
	s, _ := stageWith(t, prodEnvironment, "")
	ctx := t.Context()
	store, err := storage.Open(ctx, storage.Options{Dir: s.DataDir(), Log: slog.Default()})
	mustSucceed(t, err)
	t.Cleanup(func() { mustSucceed(t, store.Close()) })
	run := &policy.Run{Env: "prod", State: policy.Applied, Commit: "a0f2a5d91c", Digest: "5be1c07a90d3"}
	then := time.Date(2020, 3, 1, 10, 0, 0, 0, time.FixedZone("", 3600))
	mustSucceed(t, store.Update(ctx, func(tx *storage.Tx) error {
		mustSucceed(t, tx.SaveRun(ctx, run))
		mustSucceed(t, tx.SaveEnvironment(ctx, &policy.Environment{Name: "retired"}))
		for _, e := range []storage.Event{
			{At: then, Kind: storage.Configured},
			{At: then, Kind: storage.Announced, Env: "retired"},
			{At: then, Kind: storage.Refused, Env: "prod", Run: 1, Action: policy.Approve, Slack: "U123", Text: "No.\n9 forged \x1b[2J"},
			{At: then, Kind: storage.Decided, Env: "prod", Run: 1, Action: policy.Approve, By: "noor", Commit: run.Commit, Digest: run.Digest, Text: "+1 ~0 -0"},
			{At: time.Now(), Kind: storage.Moved, Env: "prod", Run: 1, State: policy.Applied},
		} {
			_, err := tx.Record(ctx, e)
			mustSucceed(t, err)
		}
		return nil
	}))
	return record{config: s.ConfigFile()}, s.DataDir()
}

func (r record) audited(t *testing.T, flags ...string) (events []storage.Event) {
	t.Helper()
	for line := range strings.Lines(r.printed(t, append([]string{"audit", "--json"}, flags...)...)) {
		var e storage.Event
		mustSucceed(t, json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	return events
}

func TestAuditSaysWhoApprovedWhat(t *testing.T) {
	t.Parallel()
	r, _ := makeAudit(t)
	wantPhrases(t, strings.Join(strings.Fields(r.printed(t, "audit")), " "),
		"1 2020-03-01T09:00:00Z - - configuration",
		`3 2020-03-01T09:00:00Z prod 1 refused approve U123 - - No.\n9 forged \x1b[2J`,
		"4 2020-03-01T09:00:00Z prod 1 approve noor a0f2a5d 5be1c07a +1 ~0 -0", "prod 1 applied", "plangate show RUN")
	wantPhrases(t, r.printed(t, "audit", "--env", "retired", "--since", "1d"), "No events match.")

	for flags, want := range map[string][]int64{
		"--env prod":                        {3, 4, 5},
		"--env retired":                     {2},
		"--since 2020-03-01":                {1, 2, 3, 4, 5},
		"--since 2020-03-02":                {5},
		"--since 2020-03-01T11:00:00+02:00": {1, 2, 3, 4, 5},
		"--since 2020-03-01T09:00:01Z":      {5},
		"--since 7d":                        {5},
		"--since 36500d --env retired":      {2},
		"--since 90m":                       {5},
	} {
		var got []int64
		for _, e := range r.audited(t, strings.Fields(flags)...) {
			got = append(got, e.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got events %v, want %v", flags, got, want)
		}
	}
	for command, want := range map[string]string{
		"audit --env prd":            "the configuration has prod",
		"audit --since yesterday":    "is not a date",
		"audit --since -7d":          "is not a date",
		"audit --since 7":            "is not a date",
		"audit verfy":                "unknown command",
		"audit verify --head 5:abcd": "16 or more hex digits",
		"audit verify --head=":       "is not ID:HASH",
		"backup":                     "name one new file",
	} {
		wantOneMessage(t, append(strings.Fields(command), "--config", r.config), want)
	}
}

func TestAuditOfRealRuns(t *testing.T) {
	t.Parallel()
	r := makeRecord(t)
	events := r.audited(t, "--env", "prod")
	i := slices.IndexFunc(events, func(e storage.Event) bool { return e.Action == policy.Approve })
	if i < 0 || events[i].By != "noor" || events[i].Commit != r.applied || events[i].Shown == "" || !strings.Contains(events[i].Text, "+1") {
		t.Errorf("want noor's approval of %s, with what was shown, in %+v", r.applied, events)
	}
	wantPhrases(t, r.printed(t, "audit", "verify"), "audit: whole")
}

func TestAuditVerifyFindsACutTail(t *testing.T) {
	t.Parallel()
	r, dataDir := makeAudit(t)
	last := r.audited(t)[4]
	head := fmt.Sprintf("`%d:%.16s` ", last.ID, last.Hash)
	wantPhrases(t, r.printed(t, "audit", "verify", "--head", head), "audit: whole, up to 5:"+last.Hash)
	wantPhrases(t, r.printed(t, "audit", "verify", "--json"), `"events": 5`, `"faults": []`)

	db, err := sql.Open("sqlite", filepath.Join(dataDir, "plangate.db"))
	mustSucceed(t, err)
	_, err = db.ExecContext(t.Context(), `DROP TRIGGER events_never_go; DELETE FROM events WHERE id = 5; DELETE FROM counters`)
	mustSucceed(t, err)
	mustSucceed(t, db.Close())
	for flag, want := range map[string]string{"--json=false": "event 5: it is missing\naudit: broken (1)", "--json": `"problem": "it is missing"`} {
		status, stdout, _ := runPlangate(t, "audit", "verify", flag, "--head", head, "--config", r.config)
		if wantPhrases(t, stdout, want); status != 1 {
			t.Errorf("%s: got status %d, want 1", flag, status)
		}
	}
}

func TestABackupRestoredAsTheHelpSays(t *testing.T) {
	t.Parallel()
	r, dataDir := makeAudit(t)
	backup := filepath.Join(t.TempDir(), "it's a backup?.db")
	wantPhrases(t, r.printed(t, "backup", backup), backup, "a restore needs it", "apart from the backups")
	wantOneMessage(t, []string{"backup", backup, "--config", r.config}, "never overwrites")

	elsewhere, _ := stageWith(t, prodEnvironment, "")
	restored := record{config: elsewhere.ConfigFile()}
	mustSucceed(t, os.Mkdir(elsewhere.DataDir(), 0o700))
	mustSucceed(t, os.Rename(backup, filepath.Join(elsewhere.DataDir(), "plangate.db")))
	wantOneMessage(t, []string{"audit", "verify", "--config", restored.config}, "needs the seal key")
	mustSucceed(t, os.Link(filepath.Join(dataDir, "seal.key"), filepath.Join(elsewhere.DataDir(), "seal.key")))
	if got, want := restored.printed(t, "audit", "verify"), r.printed(t, "audit", "verify"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
