package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// prints runs a command of the real program, expects it to succeed, and returns all that it printed.
func (w *world) prints(args ...string) string {
	w.t.Helper()
	output, err := w.command(nil, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("plangate %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

var auditHead = regexp.MustCompile(`\d+:[0-9a-f]{16}`)

func (w *world) headInThread(card stage.Card) string {
	w.t.Helper()
	_, after, _ := strings.Cut(w.threadReads(card, "audit head"), "audit head")
	return auditHead.FindString(after)
}

func TestTheRecordTellsTheStoryAndOutlivesLogsAndTheDatabase(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform)
	w.merge(mika, "Swap the app for a queue", files{"terraform/main.tf": resource("queue", "q1")})
	card := w.next("prod", policy.Waiting)
	w.refused(noor, card, "Approve", "Allow destroy")
	w.click(noor, card, "Allow destroy", "prod", "the app is retired")
	head := w.headInThread(w.apply(noor, w.reads(card, "noor allowed")))
	w.says(w.slash(mika, "freeze prod incident 42"), "prod is frozen")
	w.says(w.slash(sam, "unfreeze prod"), "prod is unfrozen")
	w.serveWith(stage.Settings{Environments: prodTerraform, More: "admins: [lee]\nretention: 30d"})
	w.pass(0)

	record := w.prints("audit")
	story := regexp.MustCompile(`(?s)configur.*` + strings.Join([]string{
		`prod +2 +refused approve +noor `, `prod +2 +allow.destroy +noor [^\n]*the app is retired`, `prod +2 +approve +noor `,
		`prod +2 +applying `, `prod +2 +applied `, ` freeze +mika [^\n]*incident 42`, ` unfreeze +sam `, `configur`,
	}, ".*"))
	if !story.MatchString(record) {
		t.Fatalf("want %s in:\n%s", story, record)
	}
	w.says(w.prints("audit", "verify", "--head", head), "audit: whole")

	const inPlan, inLog = "terraform_data.app will be destroyed", "Apply complete!"
	w.pass(29 * 24 * time.Hour)
	w.says(w.prints("logs", "2"), inPlan, inLog)
	w.pass(2 * 24 * time.Hour)
	kept := w.prints("logs", "2")
	w.says(kept, inPlan)
	w.omits(kept, inLog)
	w.says(w.prints("audit"), record[:strings.LastIndex(record, "\n\n")])

	w.merge(mika, "Grow the queue", files{"terraform/main.tf": resource("queue", "q2")})
	card = w.next("prod", policy.Waiting)
	w.threadReads(card, "will be updated")
	backup := filepath.Join(w.Dir, "backup.db")
	w.prints("backup", backup)

	w.restore(backup)
	newest := w.headInThread(w.apply(noor, w.next("prod", policy.Waiting)))
	w.inState("prod", "queue", "q2")
	w.says(w.prints("audit", "verify", "--head", head), "audit: whole")
	w.says(w.prints("audit", "verify", "--head", newest), "audit: whole")
	if cards := w.Cards(); len(cards) != 4 {
		t.Errorf("%d cards for 4 runs", len(cards))
	}
}

func (w *world) restore(backup string) {
	w.t.Helper()
	w.must(w.Stop())
	w.Environ["PLANGATE_SEAL_KEY"] = w.readIfThere(filepath.Join(w.DataDir(), "seal.key"))
	w.must(os.RemoveAll(w.DataDir()))
	w.must(os.Mkdir(w.DataDir(), 0o700))
	w.must(os.Rename(backup, filepath.Join(w.DataDir(), "plangate.db")))
	w.restart()
}
