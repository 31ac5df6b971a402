package storage

import (
	"errors"
	"testing"

	"filippo.io/age"

	"github.com/plangate/plangate/policy"
)

func testOffers(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	node := func(id, rules, secrets string, serves bool) Node {
		queue := map[bool]string{true: "default", false: "dmz"}[serves]
		return Node{ID: id, Rules: rules, Serves: serves, Queues: []string{queue}, Secrets: map[string]string{queue: secrets}}
	}
	for _, step := range []struct {
		what             string
		node             Node
		deliberate, want bool
	}{
		{"the first node", node("a", "r1", "s1", true), false, true},
		{"new rules", node("b", "r2", "s1", true), false, true},
		{"an old node that restarts", node("a", "r1", "s1", true), false, false},
		{"a worker with new rules", node("w", "r3", "s1", false), false, false},
		{"a worker with the rules in force", node("w", "r2", "s1", false), false, true},
		{"a worker with new secrets", node("x", "r2", "s2", false), false, true},
		{"a worker with old secrets", node("w", "r2", "s1", false), false, false},
		{"the rules in force on a second node", node("a", "r2", "s1", true), false, true},
		{"going back by a reload", node("b", "r1", "s1", true), true, true},
		{"going back on the last node that has the rules in force", node("b", "r2", "s1", true), false, true},
	} {
		must(t, s.Update(ctx, func(tx *Tx) error {
			must(t, tx.Rejoin(ctx, step.node))
			admitted, err := tx.Offer(ctx, step.node, step.deliberate)
			if f, _ := tx.InForce(ctx); admitted != step.want || f.Admits(step.node) != step.want {
				t.Errorf("%s: admitted is %t, and in force is %+v", step.what, admitted, f)
			}
			return err
		}))
	}
}

func testTakingOver(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	wantAwaited := func(want string) {
		t.Helper()
		must(t, s.Update(ctx, func(tx *Tx) error {
			awaited, err := tx.tryTakeOver(ctx, o, true)
			if awaited != want {
				t.Errorf("it waits for %q, want %q", awaited, want)
			}
			return err
		}))
	}
	execute(t, s, `INSERT INTO nodes (id, expires_at, body) VALUES ('a', 9999999999999, '{"host": "gate1"}')`)
	wantError(t, s.takeOver(ctx, o), "gate1 is of a release that cannot hand over")

	older := format{Schema: ownFormat().Schema, Fields: ownFormat().Fields[1:]}
	must(t, s.execBody(ctx, `UPDATE nodes SET body = $1`, Node{Host: "gate1", Format: "older", DataDir: o.Dir, Serves: true}))
	must(t, s.Update(ctx, func(tx *Tx) error {
		return errors.Join(setJSONFact(ctx, tx, formatFact, older), setJSONFact(ctx, tx, inForceFact, InForce{Format: "older"}))
	}))

	// None of these could work in the older node's place.
	otherKey, err := age.GenerateX25519Identity()
	must(t, err)
	wantError(t, s.takeOver(ctx, Options{Dir: "/elsewhere", SealKey: s.key.String()}), "this one has /elsewhere")
	wantError(t, s.takeOver(ctx, Options{Dir: o.Dir, SealKey: otherKey.String()}), "is not the key")
	o.Worker = true
	wantAwaited("a `plangate serve` of this version to start")
	o.Worker = false

	run := &policy.Run{Env: "prod", State: policy.Applying}
	must(t, save(t, s, run))
	_, err = s.AcquireLease(ctx, Lease{"prod", "a/1"})
	must(t, err)
	wantAwaited("the apply of prod")
	if waits, err := s.UpgradeWaits(ctx); err != nil || !waits {
		t.Errorf("the older node is not told to start no apply: %v", err)
	}

	run.State = policy.Applied
	must(t, save(t, s, run))
	wantAwaited("the plangate on gate1 to stop")
	if f, err := s.InForce(ctx); err != nil || f.Outdated() != nil {
		t.Errorf("the format in force is %q, %v", f.Format, err)
	}
	if err := older.mayFollow(ownFormat()); !errors.Is(err, ErrOutdated) {
		t.Errorf("the older program may come back: %v", err)
	}
	execute(t, s, `DELETE FROM nodes`)
	wantAwaited("")
}
