package scenario

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// cluster is real processes that share one PostgreSQL database.
type cluster struct {
	*world
	db *sql.DB
}

// journalling is a terraform that notes who runs which step where. A node's name is in LOGNAME, which tools inherit.
const journalling = `echo "${PWD##*/} $LOGNAME $1 begins" >> $HOST/journal
'%s' "$@"
status=$?
echo "${PWD##*/} $LOGNAME $1 ends" >> $HOST/journal
exit $status`

func newCluster(w *world, environments string) *cluster {
	url := testtools.Postgres(w.t)
	w.Environ["PLANGATE_DATABASE_URL"], w.Environ["PLANGATE_SEAL_KEY"] = url, w.newSealKey()
	w.Environ["PATH"] = w.program("") + string(os.PathListSeparator) + os.Getenv("PATH")
	w.spyOn("git")
	w.install("terraform", notesArguments+fmt.Sprintf(journalling, testtools.Program(w.t, "terraform")))
	w.must(w.Configure(stage.Settings{Environments: w.places.Replace(environments), GitHub: "poll: 500ms"}))
	db, err := sql.Open("pgx", url)
	w.must(err)
	w.t.Cleanup(func() { w.must(db.Close()) })
	return &cluster{world: w, db: db}
}

func (w *world) newSealKey() string {
	key, err := age.GenerateX25519Identity()
	w.must(err)
	return key.String()
}

// node starts a process, and waits until it has joined.
func (w *world) node(environ map[string]string, args ...string) *process {
	w.t.Helper()
	p := w.launch(w.command(environ, args...))
	ctx, joined := w.patient(), make(chan error, 1)
	go func() {
		joined <- p.log.await(ctx, func(e entry) bool {
			return strings.Contains(e.message, "msg=serving") || strings.Contains(e.message, "msg=working")
		})
	}()
	select {
	case err := <-joined:
		w.must(err)
	case <-p.exited:
		w.t.Fatalf("plangate %s did not start: %v", args[0], p.err)
	}
	return p
}

// refusesToStart expects a process to exit at once, and to say all these things.
func (c *cluster) refusesToStart(p *process, phrases ...string) {
	c.t.Helper()
	select {
	case <-p.exited:
	case <-c.patient().Done():
	}
	if status := p.cmd.ProcessState; status == nil || status.ExitCode() != 2 {
		c.t.Fatalf("want exit status 2 and %q, got %v", phrases, status)
	}
	c.says(p.log.text(slog.LevelInfo), phrases...)
}

// serveEdited starts a node whose configuration has that text replaced.
func (c *cluster) serveEdited(old, replacement string) *process {
	file := filepath.Join(c.Dir, "edited.yaml")
	c.must(os.WriteFile(file, []byte(strings.Replace(c.readIfThere(c.ConfigFile()), old, replacement, 1)), 0o600))
	cmd := c.command(nil, "serve")
	cmd.Args = append(cmd.Args, "--config", file)
	return c.launch(cmd)
}

// finds waits for a query to find something, and returns it. Nothing announces these changes, so it has to ask.
func (c *cluster) finds(query string, args ...any) (found string) {
	c.t.Helper()
	for ctx, ticks := c.patient(), time.Tick(100*time.Millisecond); ; <-ticks {
		if err := c.db.QueryRowContext(ctx, query, args...).Scan(&found); !errors.Is(err, sql.ErrNoRows) {
			c.must(err)
			return found
		}
	}
}

// hourPasses makes prod's drift check fall due, since a real process's clock cannot be moved.
func (c *cluster) hourPasses() {
	c.t.Helper()
	ctx := c.patient()
	store, err := storage.Open(ctx, storage.Options{
		Dir: c.DataDir(), URL: c.Environ["PLANGATE_DATABASE_URL"], Log: slog.New(c.log), Existing: true,
	})
	c.must(err)
	defer func() { c.must(store.Close()) }()
	c.must(store.Update(ctx, func(tx *storage.Tx) error {
		prod, err := tx.Environment(ctx, "prod")
		if err != nil {
			return err
		}
		prod.Drift.NextAt = prod.Drift.NextAt.Add(-time.Hour)
		return tx.SaveEnvironment(ctx, prod)
	}))
}

// logged waits until the nodes between them have said something n times.
func (c *cluster) logged(n int, phrase string) {
	c.t.Helper()
	c.must(c.log.await(c.patient(), func(e entry) bool {
		if strings.Contains(e.message, phrase) {
			n--
		}
		return n == 0
	}))
}

// jobs reads an environment's jobs from the tools' journal, as "NODE plan" or "NODE apply". A preview begins with version, and
// an apply with a look at the state. No step may begin before the last has ended, or on another node than its job's.
func (c *cluster) jobs(env string) (jobs []string) {
	c.t.Helper()
	var owner, running, last string
	for line := range strings.Lines(c.readIfThere(c.hostFile("journal"))) {
		words := strings.Fields(line)
		if words[0] != env {
			continue
		}
		node, step := words[1], words[2]
		if words[3] == "ends" {
			running = ""
			continue
		}
		if step == "version" || step == "init" || step == "state" && last != "init" && last != "apply" {
			owner = node
		}
		last = step
		if running != "" || node != owner {
			c.t.Fatalf("two jobs were in %s at once:\n%s", env, c.readIfThere(c.hostFile("journal")))
		}
		if running = step; step == "plan" || step == "apply" {
			jobs = append(jobs, node+" "+step)
		}
	}
	return jobs
}

func (c *cluster) ran(env string, want ...string) {
	c.t.Helper()
	if got := c.jobs(env); !slices.Equal(got, want) {
		c.t.Fatalf("the jobs of %s were %q, want %q", env, got, want)
	}
}

const threeNetworks = `
  prod:
    approvers: [noor]
    terraform: {dir: prod}
    drift: {schedule: "@every 1h"}
  stg:
    approvers: [noor]
    terraform: {dir: stg}
  vault:
    approvers: [noor]
    terraform: {dir: vault}
    queue: datacentre
    pull_requests: {enabled: true}
    secrets: {API_KEY: "${VAULT_KEY}"}
`

func TestThreeProcessesShareTheWorkAndOutliveTheirLeader(t *testing.T) {
	c := newCluster(newWorld(t, files{
		"prod/main.tf":  backend("prod") + resource("app", "v1"),
		"stg/main.tf":   backend("stg") + resource("app", "v1"),
		"vault/main.tf": backend("vault") + runsShell("talk", `echo "key $API_KEY" | tee $HOST/key; cat $HOST/known`),
	}), threeNetworks)
	first := c.node(map[string]string{"LOGNAME": "first"}, "serve")
	leader := c.finds(`SELECT leader_id FROM river_leader`)
	prod, stg := c.next("prod", policy.Waiting), c.next("stg", policy.Waiting)

	c.refusesToStart(c.launch(c.command(map[string]string{"PLANGATE_SEAL_KEY": c.newSealKey()}, "serve")),
		"PLANGATE_SEAL_KEY is not the key that it is sealed with")
	c.refusesToStart(c.serveEdited("data_dir: data", "data_dir: elsewhere"), "has data_dir "+c.DataDir(), "elsewhere", "Make them agree")
	second := c.node(map[string]string{"LOGNAME": "second"}, "serve")
	c.logged(2, "connected to Slack")
	secrets := aWorkerAloneHasItsSecret(c)

	// A check falls due while an apply has the environment, and both nodes have hands free.
	c.apply(noor, prod)
	c.merge(mika, "Add a slow queue", files{"prod/queue.tf": runsShell("queue", waitAtTheBarrier)})
	prod = c.next("prod", policy.Waiting)
	barrier := c.raiseBarrier()
	c.click(noor, prod, "Approve")
	barrier.reached()
	c.hourPasses()
	c.finds(`SELECT name FROM leases WHERE name = 'prod' AND wanted`) // a second job came, and found it taken
	barrier.lift()
	c.becomes(prod, policy.Applied)
	c.logged(1, "checked for drift")
	c.hourPasses()
	c.logged(2, "checked for drift")

	c.finds(`SELECT 'idle' WHERE NOT EXISTS (SELECT FROM leases)`)
	_ = first.signal(syscall.SIGKILL)
	c.Slack.Disconnect() // or a click could go to a socket whose death Slack has yet to notice
	c.must(c.Slack.Wait(c.patient(), c.Slack.Connected))
	_, err := c.db.ExecContext(c.patient(), `UPDATE river_leader SET expires_at = elected_at + interval '1 ms' WHERE leader_id = $1`, leader)
	c.must(err) // as it would be in 15 seconds
	c.apply(noor, stg)
	c.inState("stg", "app", "v1")
	c.ran("stg", "first plan", "second apply")
	c.finds(`SELECT leader_id FROM river_leader WHERE leader_id <> $1`, leader)
	c.hourPasses()
	c.logged(3, "checked for drift")

	c.readiness(c.urlOf(second), http.StatusOK, "database: ok")
	_, err = c.db.ExecContext(c.patient(), `ALTER VIEW clock RENAME TO stopped`)
	c.must(err)
	c.readiness(c.urlOf(second), http.StatusServiceUnavailable, "database: not ready", "slack: ok")
	_, metrics := c.get(c.urlOf(second) + "/metrics")
	c.says(metrics, "plangate_database_up 0", `plangate_runs_total{env="stg",outcome="applied"} 1`)
	_, err = c.db.ExecContext(c.patient(), `ALTER VIEW stopped RENAME TO clock`)
	c.must(err)

	c.must(second.signal(syscall.SIGTERM))
	if jobs := c.jobs("prod"); len(jobs) != 2+2+3 {
		t.Errorf("want two plans, two applies and one check for each of three hours, got %q", jobs)
	}
	c.showsNone(secrets...)
}

// aWorkerAloneHasItsSecret takes vault from its first card to its apply, and returns all that its tools printed.
func aWorkerAloneHasItsSecret(c *cluster) (secrets []string) {
	const oldKey, newKey = "canary-old-key-17ab", "canary-new-key-c4d9"
	url := c.Environ["PLANGATE_DATABASE_URL"]
	password := url[strings.Index(url, "plangate:")+len("plangate:") : strings.Index(url, "@")]
	known := []string{url, password, c.Environ["PLANGATE_SEAL_KEY"], fakegithub.Token}
	c.putOnHost("known", "known "+strings.Join(known, " ")+"\n")
	work, sockets := []string{"worker", "--queue", "datacentre"}, c.Slack.Calls("apps.connections.open")

	card, err := c.AwaitCard(c.patient(), func(card stage.Card) bool { return card.Env == "vault" })
	c.must(err)
	c.reads(card, "No worker is running for the queue datacentre", "plangate worker --queue datacentre")
	c.ran("vault")
	c.refusesToStart(c.launch(c.command(nil, work...)), "VAULT_KEY is not set")
	worker := c.node(map[string]string{
		"LOGNAME": "worker", "VAULT_KEY": oldKey,
		"PLANGATE_SLACK_BOT_TOKEN": "", "PLANGATE_SLACK_APP_TOKEN": "", "PLANGATE_SLACK_SIGNING_SECRET": "",
	}, work...)
	card = c.next("vault", policy.Waiting)
	c.omits(card.Plain(), "No worker")

	// This one is given Slack's tokens, and still leaves the socket to the two that serve.
	rotated := map[string]string{"LOGNAME": "rotated", "VAULT_KEY": newKey}
	displaced := worker
	worker = c.node(rotated, append(work, "--listen", "127.0.0.1:0")...)
	defer func() { c.must(displaced.signal(syscall.SIGTERM)) }() // it stands by meanwhile
	c.click(noor, card, "Approve")
	c.threadReads(c.becomes(card, policy.Stale), "other secrets")
	c.onHost("key", "")
	c.threadReads(c.apply(noor, c.next("vault", policy.Waiting)), "key ***", "known *** *** *** ***", "Applied.")
	c.onHost("key", "key "+newKey+"\n")
	_, metrics := c.get(c.urlOf(worker) + "/metrics")
	c.says(metrics, `plangate_runs_total{env="vault",outcome="applied"} 1`, `plangate_queue_age_seconds{queue="datacentre"}`)
	c.readiness(c.urlOf(worker), http.StatusOK, "database: ok")
	pull := c.openPull(mika, "Add a cache", files{"vault/cache.tf": resource("cache", "on")})
	c.commentReads(pull, "create terraform_data.cache")
	pull.Close()
	c.ran("vault", "worker plan", "rotated plan", "rotated apply", "rotated plan") // a pull request's preview stays in its network too
	if more := c.Slack.Calls("apps.connections.open") - sockets; more > 0 {
		c.t.Errorf("the workers asked for %d sockets", more)
	}
	return append(known, oldKey, newKey)
}
