package storage

import (
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func testWrittenFiles(t *testing.T, o Options) {
	s := open(t, o)
	ctx := t.Context()
	var runs []*policy.Run
	for _, env := range []string{"prod", "prod", "stg"} {
		run := &policy.Run{Env: env, State: policy.Applied, EndedAt: time.Unix(1, 0)}
		must(t, save(t, s, run))
		_, err := seal(t, s, run.ID, WrittenFiles(env), []byte("files"))
		must(t, err)
		runs = append(runs, run)
	}
	must(t, s.DropWritten(ctx, "prod", runs[1].ID))
	if left, err := s.Files(ctx, runs[0].ID); err != nil || len(left) > 0 {
		t.Errorf("the older run still has %q, %v", left, err)
	}
	must(t, s.Prune(ctx, time.Now()))
	must(t, s.Update(ctx, func(tx *Tx) error { return tx.MoveWritten(ctx, "prod", "live") }))
	for env, want := range map[string]int64{"prod": 0, "live": runs[1].ID, "stg": runs[2].ID} {
		if got, err := s.LastWritten(ctx, env); err != nil || got != want {
			t.Errorf("%s: run %d, %v; want %d", env, got, err, want)
		}
	}
}
