package storage

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := testtools.Postgres(t)
	admin, err := sql.Open("pgx", server)
	must(t, err)
	t.Cleanup(func() { must(t, admin.Close()) })
	empty := func(t *testing.T) Options {
		name, o := "test_"+strings.ToLower(rand.Text()), emptySQLite(t)
		_, err := admin.ExecContext(t.Context(), "CREATE DATABASE "+name+" STRATEGY FILE_COPY")
		must(t, err)
		o.URL, o.SealKey = strings.Replace(server, "/postgres?", "/"+name+"?", 1), newKey(t)
		return o
	}
	runEach(t, suite, empty)
	runEach(t, map[string]func(*testing.T, Options){
		"nodes that start together migrate once":   testStartingTogether,
		"the seal key is never made":               testKeyMustBeGiven,
		"no error has the password":                testPasswordStaysOut,
		"nodes must agree":                         testAgreement,
		"a node that hangs blocks nobody for long": testHungNode,
		"a dead node's locks are freed":            testDeadHolder,
		"a worker never leads":                     testWorkerNeverLeads,
		"a dump can be restored":                   func(t *testing.T, o Options) { testDump(t, o, empty(t).URL) },
		"an empty database is refused":             func(t *testing.T, o Options) { testEmptyPostgres(t, o, empty(t).URL) },
	}, empty)
	t.Run("a loaded dump is found out", func(t *testing.T) { testLoadedDumps(t, empty) })
}

func testStartingTogether(t *testing.T, o Options) {
	var nodes errgroup.Group
	for range 3 {
		nodes.Go(func() error {
			s, err := Open(t.Context(), o)
			if err != nil {
				return err
			}
			return s.Close()
		})
	}
	must(t, nodes.Wait())
}

func testKeyMustBeGiven(t *testing.T, o Options) {
	key := o.SealKey
	o.SealKey = ""
	_, err := Open(t.Context(), o)
	wantError(t, err, "every node needs the same seal key", "PLANGATE_SEAL_KEY")
	if made, err := os.ReadDir(o.Dir); err != nil || len(made) != 0 {
		t.Errorf("data_dir has %v, %v", made, err)
	}
	must(t, os.WriteFile(filepath.Join(o.Dir, keyFile), []byte(key+"\n"), 0o600))
	open(t, o)
}

func testPasswordStaysOut(t *testing.T, o Options) {
	server, err := url.Parse(o.URL)
	must(t, err)
	const malformed = "postgres://USER:PASSWORD@HOST:PORT/DATABASE"
	for address, want := range map[string]string{
		"postgres://plangate:CANARY@HOST/postgres":              "password authentication failed",
		"postgresql://plangate@HOST/postgres?password=CANARY":   "password authentication failed",
		"postgres://plangate:CANARY@HOST/postgres?sslmode=nope": malformed,
		"postgres://plangate:CANARY%zz@HOST/postgres":           malformed,
		"postgres://plangate:CANARY@CANARY@HOST/postgres":       malformed,
		"postgres://plangate:12/CANARY@HOST/postgres":           malformed,
		"postgres://plangate:12?CANARY@HOST/postgres":           malformed,
		"postgres://plangate:12#CANARY@HOST/postgres":           malformed,
		"mysql://plangate:CANARY@HOST/postgres":                 malformed,
	} {
		o.URL = strings.Replace(address, "HOST", server.Host, 1)
		_, err := Open(t.Context(), o)
		wantError(t, err, want)
	}
}

func testAgreement(t *testing.T, o Options) {
	nodes, ctx := asNodes(t, o), t.Context()
	node := func(id, dir, rules string, secrets map[string]string) Node {
		return Node{ID: id, Host: "host-" + id, DataDir: dir, Rules: rules, Secrets: secrets}
	}
	must(t, nodes[0].Join(ctx, node("a", "/data", "r1", map[string]string{"default": "s1", "dmz": "s2"})))
	wantError(t, nodes[1].Join(ctx, node("b", "/srv", "r1", nil)), "host-a", "data_dir /data", "/srv")
	wantNodes(t, nodes[0], "a")
	must(t, nodes[1].Join(ctx, node("b", "/data", "r2", map[string]string{"dmz": "s3", "lab": "s4"})))
	wantNodes(t, nodes[0], "a", "b")

	execute(t, nodes[0], `UPDATE nodes SET expires_at = 0`)
	must(t, nodes[1].Join(ctx, node("c", "/srv", "r1", nil)))
	wantError(t, nodes[0].Heartbeat(ctx, "a"), "host-c", "data_dir /srv")
	wantNodes(t, nodes[0], "c")
}

func testHungNode(t *testing.T, o Options) {
	nodes, ctx := asNodes(t, o), t.Context()
	hanging, thaw, outcome := make(chan error), make(chan struct{}), make(chan error)
	go func() {
		outcome <- nodes[0].Update(ctx, func(tx *Tx) error {
			hanging <- tx.SetFact(ctx, "late", "written")
			<-thaw
			return nil
		})
	}()
	must(t, receive(t, hanging))
	other := make(chan error)
	go func() { other <- nodes[1].Enqueue(ctx, ShowJob{}) }()
	must(t, receive(t, other))
	close(thaw)
	if err := receive(t, outcome); err == nil {
		t.Error("a transaction committed after another had taken its turn")
	}
	if late, err := nodes[0].Fact(ctx, "late"); err != nil || late != "" {
		t.Errorf("the node that hung reads %q, %v", late, err)
	}
}

func testDeadHolder(t *testing.T, o Options) {
	nodes, ctx := asNodes(t, o), t.Context()
	must(t, nodes[0].Exclusively(ctx, "card", func() error {
		must(t, nodes[0].Close())
		taken := make(chan error)
		go func() { taken <- nodes[1].Exclusively(ctx, "card", func() error { return nil }) }()
		return receive(t, taken)
	}))
}

func testWorkerNeverLeads(t *testing.T, o Options) {
	nodes, ctx := asNodes(t, o), t.Context()
	must(t, nodes[0].Enqueue(ctx, WorkJob{Urgency: Planning}))
	receive(t, working[WorkJob](t, nodes[0], WorkerOptions{Node: "worker", Tools: 1, Queues: []string{"default"}}))
	working[ShowJob](t, nodes[1], WorkerOptions{Node: "server", Control: true})
	var leader string
	eventually(t, func() bool {
		return nodes[0].db.QueryRowContext(ctx, `SELECT leader_id FROM river_leader`).Scan(&leader) == nil
	})
	if leader != "server" {
		t.Errorf("%s leads, and would discard the stuck jobs that it has no handler for", leader)
	}
}

func testDump(t *testing.T, o Options, elsewhere string) {
	s, dump := open(t, o), filepath.Join(t.TempDir(), "dump")
	fill(t, s)
	wantError(t, s.Backup(t.Context(), dump), "pg_dump --format=custom", "seal key")
	for _, args := range [][]string{{"pg_dump", "--format=custom", "--file", dump, o.URL}, {"pg_restore", "--dbname", elsewhere, dump}} {
		program := filepath.Join(testtools.Root(), ".tools", "postgresql", "bin", args[0])
		if out, err := exec.CommandContext(t.Context(), program, args[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, out)
		}
	}
	o.URL = elsewhere
	wantWhole(t, open(t, o))
}
