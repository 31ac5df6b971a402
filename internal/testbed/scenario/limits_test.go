package scenario

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// tooLarge sends a body of that size, and returns the refusal.
func (w *world) tooLarge(r botRequest, size int) string {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.patient(), http.MethodPost, w.Server.URL()+r.route, strings.NewReader(strings.Repeat(" ", size)))
	w.must(err)
	request.Header = r.header
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if w.must(err); response.StatusCode != http.StatusRequestEntityTooLarge {
		w.t.Fatalf("%s: got %s: %s", r.route, response.Status, text)
	}
	return string(text)
}

// The files that these make are sparse, and take no room.
const (
	swellsThePlan      = `if [ "$1" = show ] && [ -e $HOST/large-plan ]; then echo | dd bs=1048576 seek=512; exit; fi`
	swellsTheWorkspace = `if [ "$1" = plan ] && [ -e $HOST/large-image ]; then dd if=/dev/null of=image bs=1048576 seek=1025; fi`
)

func TestWhatIsOverALimitIsRefusedAndALongLineLosesNothing(t *testing.T) {
	const length = 10 << 20
	// Terraform drops a provisioner's line of over 64 kB, so this one goes straight to the log, on descriptor 4.
	w := newWorld(t, sample.with(files{
		"terraform/talk.tf": runsShell("talk", `echo "first $((6*7))"; { head -c 10485760 /dev/zero | tr '\0' z; echo " $DB_PASSWORD"; } >&4; echo "last $((6*7))"`),
	}))
	w.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"], w.Environ["PROD_DB_PASSWORD"] = fakegithub.WebhookSecret, configuredCanary
	w.install("terraform", swellsThePlan+"\n"+swellsTheWorkspace+"\nexec '"+testtools.Program(t, "terraform")+`' "$@" 4>&1`)
	w.putOnHost("large-plan", "")
	w.serveWith(stage.Settings{Slack: "mode: http", Environments: `
  prod:
    approvers: [mika, noor]
    secrets: {DB_PASSWORD: "${PROD_DB_PASSWORD}"}
    terraform: {dir: terraform, binary: $BIN/terraform}
`})
	w.says(w.tooLarge(slackRequest(fakeslack.SigningSecret, 0, ""), 2<<20+1), "longer than 2 MB")
	w.says(w.tooLarge(webhookRequest(fakegithub.WebhookSecret, "push", ""), 25<<20+1), "longer than 25 MB")

	card := w.next("prod", policy.Failed)
	w.threadReads(card, "over 512 MB", "split the root")
	w.must(os.Truncate(w.hostFile("large-plan"), 513<<20))
	path, err := binary()
	w.must(err)
	verdict, _ := exec.CommandContext(w.patient(), path, "check", w.hostFile("large-plan")).Output()
	w.says(string(verdict), "policy: error (the plan's JSON is over 512 MB")
	w.must(os.Rename(w.hostFile("large-plan"), w.hostFile("large-image")))
	w.click(mika, card, "Plan again")
	card = w.next("prod", policy.Failed)
	w.threadReads(card, `passes 1 GB at "terraform/image"`, "exclude large files")
	w.must(os.Remove(w.hostFile("large-image")))
	w.click(mika, card, "Plan again")

	thread := w.threadReads(w.apply(noor, w.next("prod", policy.Waiting)), "first 42", "z ***", "last 42", "Apply complete!", "Applied.")
	if got := strings.Count(thread, "z"); got < length {
		t.Errorf("the log has %d of the line's %d bytes", got, length)
	}
	w.inState("prod", "app", "v1")
}
