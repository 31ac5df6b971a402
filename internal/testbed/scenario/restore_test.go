package scenario

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// A playbook has no state that would refuse it a second time.
var migration = sample.with(files{"ansible/site.yml": play(`    - ansible.builtin.ping:
    - name: Count
      ansible.builtin.raw: printf . >> "$HOST/applies"
`)})

const prodMigration = `
  prod:
    approvers: [noor]
    ansible: {dir: ansible, inventory: hosts.ini, recheck: false}
`

func TestARestoreDoesNotRepeatAnApply(t *testing.T) {
	w := newWorld(t, migration)
	w.serve(prodMigration)
	card := w.next("prod", policy.Waiting)
	backup := filepath.Join(w.Dir, "backup.db")
	w.prints("backup", backup)
	w.apply(noor, card)

	w.restore(backup)
	w.reads(card, "superseded", "restored from a backup")
	w.says(w.next("prod", policy.Waiting).Plain(), "history may be missing")
	w.onHost("applies", ".")
}

func TestAWorkerAppliesNothingFromALoadedDump(t *testing.T) {
	w := newWorld(t, migration)
	c := newCluster(w, prodMigration+"    queue: dmz\n")
	t.Cleanup(func() { w.must(w.Stop()) }) // before its database does
	postgres := func(program string, args ...string) {
		path := filepath.Join(testtools.Root(), ".tools", "postgresql", "bin", program)
		args = append(args, "--dbname", w.Environ["PLANGATE_DATABASE_URL"])
		if out, err := exec.CommandContext(w.patient(), path, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	stop := func(p *process) {
		w.must(p.cmd.Process.Signal(syscall.SIGTERM))
		<-p.exited
	}
	w.restart()
	worker := w.node(nil, "worker", "--queue", "dmz")
	card := w.next("prod", policy.Waiting)
	stop(worker)
	w.click(noor, card, "Approve")
	w.reads(card, "No worker is running")
	w.must(w.Stop())
	dump := filepath.Join(w.Dir, "dump")
	postgres("pg_dump", "--format=custom", "--file", dump)
	worker = w.node(nil, "worker", "--queue", "dmz")
	c.finds(`SELECT id FROM runs WHERE state = 'applied'`)
	stop(worker)

	postgres("pg_restore", "--clean", dump)
	w.node(nil, "worker", "--queue", "dmz")
	c.finds(`SELECT id FROM river_job WHERE kind = 'work' AND (metadata->>'snoozes')::int > 1`)
	w.restart()
	w.becomes(card, policy.Superseded)
	w.says(w.next("prod", policy.Waiting).Plain(), "history may be missing")
	w.onHost("applies", ".")
}
