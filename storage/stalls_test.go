package storage

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func wantStalls(t *testing.T, s *Store, want ...policy.StallKind) []policy.Stall {
	t.Helper()
	stalls, err := s.Stalls(t.Context())
	must(t, err)
	if !slices.EqualFunc(stalls, want, func(s policy.Stall, kind policy.StallKind) bool { return s.Kind == kind }) {
		t.Fatalf("stalls = %v, want %v", stalls, want)
	}
	return stalls
}

func testStalls(t *testing.T, o Options) {
	s, ctx, began := open(t, o), t.Context(), time.Unix(1000, 0)
	for _, since := range []time.Time{began, began.Add(time.Minute)} {
		must(t, s.NoteStall(ctx, "card", policy.Stall{Env: "prod", Kind: policy.MessageUnsent, Since: since}))
	}
	if since := wantStalls(t, s, policy.MessageUnsent)[0].Since; !since.Equal(began) {
		t.Errorf("it has lasted since %s", since)
	}
	must(t, s.EndStall(ctx, "card"))

	must(t, s.Join(ctx, Node{ID: "a"}))
	must(t, s.NoteRefusedReload(ctx, "a", began))
	wantStalls(t, s, policy.ReloadRefused)
	must(t, s.Update(ctx, func(tx *Tx) error { return tx.Rejoin(ctx, Node{ID: "a"}) }))
	wantStalls(t, s)
	execute(t, s, `UPDATE nodes SET expires_at = 0`)
	wantStalls(t, s, policy.NodeSilent)
}

func testUnwritable(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	s.db.SetMaxOpenConns(1)
	readOnly := `PRAGMA query_only = %t`
	if o.URL != "" {
		readOnly = `SET default_transaction_read_only = %t`
	}
	for _, refusing := range []bool{false, true, false} {
		execute(t, s, fmt.Sprintf(readOnly, refusing))
		s.probe.at = time.Time{}
		if stall := s.Unwritable(ctx); (stall != nil) != refusing {
			t.Errorf("refusing writes is %v, and the stall is %v", refusing, stall)
		}
	}
	execute(t, s, fmt.Sprintf(readOnly, true))
	s.probe.at = time.Now().Add(time.Hour)
	if stall := s.Unwritable(ctx); stall != nil {
		t.Errorf("it wrote again at once: %v", stall)
	}
}
