package terraform

import (
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// terraform_data drops the sensitive mark between its input and its output.
const laundering = `
variable "secret" { sensitive = true }
resource "terraform_data" "in" { input = { list = ["plain", var.secret] } }
resource "terraform_data" "copy" { input = terraform_data.in.output }
output "host" { value = "web1" }
output "key" {
  value     = { user = "CANARY_output" }
  sensitive = true
}
`

func launderOnce(t *testing.T, j *job) {
	j.write("main.tf", laundering)
	j.VarFiles = []string{j.write("my.tfvars", `secret = "CANARY_old \"$${x}"`)}
	j.init()
	if state := j.state(); state.Lineage != "" {
		t.Errorf("before the first apply: %+v", state)
	}
	if got := j.plan().Counts(); got != (policy.Counts{Add: 2}) {
		t.Errorf("got %+v", got)
	}
	must(t, j.apply())
	j.write("my.tfvars", `secret = "CANARY_new"`)
	j.Mask = mask.New()
}

func TestLaunderedSecretsAreLearnt(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		launderOnce(t, j)
		state := j.state()
		if state.Lineage == "" || state.Resources != 2 || string(state.Outputs["host"].Value) != `"web1"` || !state.Outputs["key"].Sensitive {
			t.Errorf("got %+v", state)
		}
		if got := j.Mask.String(`CANARY_old "${x} CANARY_output plain string user web1`); got != "*** *** plain string user web1" {
			t.Errorf("from the state: %s", got)
		}

		j.Mask = mask.New()
		j.plan()
		if raw := j.logged(); !strings.Contains(raw, "CANARY_old") || strings.Contains(j.Mask.String(raw), "CANARY") {
			t.Errorf("want the secret in the raw plan only; masked:\n%s", j.Mask.String(raw))
		}

		j.Mask = mask.New()
		must(t, j.MaskPlanSecrets(t.Context(), j.planFile))
		if got := j.Mask.String("CANARY_new"); got != "***" {
			t.Errorf("from the saved plan: %s", got)
		}
	})
}

func TestPlanTextIsWithheldIfItCannotBeMasked(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		launderOnce(t, j)
		j.Runner.Env = append(j.Runner.Env, "TF_CLI_ARGS_show=-no-such-flag")
		_, err := j.Plan(t.Context(), j.planFile, j.log)
		if raw := j.logged(); err == nil || strings.Contains(raw, "CANARY") || !strings.Contains(raw, "Apply complete") {
			t.Errorf("got %v and\n%s", err, raw)
		}
	})
}

func TestErroredPlanWithAWrappedSecret(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		j.write("main.tf", `
variable "secret" { sensitive = true }
resource "terraform_data" "a" {
  lifecycle {
    precondition {
      condition     = var.secret == ""
      error_message = "Refused: ${nonsensitive(var.secret)}"
    }
  }
}`)
		j.Runner.Env = append(j.Runner.Env, "TF_VAR_secret="+strings.Repeat("CANARY ", 30)+"end")
		j.init()
		_, _ = io.WriteString(j.log, "\nError: from an earlier step\n\n")
		_, err := j.Plan(t.Context(), j.planFile, j.log)
		if _, exited := errors.AsType[*proc.ExitError](err); !exited || strings.Contains(err.Error(), "CANARY") {
			t.Fatalf("got %v", err)
		}
		shown := j.Mask.String(detail(err))
		if !strings.Contains(detail(err), "CANARY\nCANARY") || !strings.HasPrefix(shown, "Error: Resource precondition failed") ||
			!strings.HasSuffix(shown, "Refused: ***") || strings.ContainsAny(shown, "│├─") {
			t.Errorf("got\n%s", shown)
		}
	})
}

func TestHeldLock(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		j.write("main.tf", `resource "terraform_data" "a" {}`)
		j.init()
		state, err := os.OpenFile(j.BackendConfig["path"], os.O_CREATE|os.O_RDWR, 0o600)
		must(t, err)
		defer func() { _ = state.Close() }()
		must(t, syscall.FcntlFlock(state.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}))
		j.LockTimeout = time.Millisecond
		if _, err := j.Plan(t.Context(), j.planFile, j.log); !strings.Contains(detail(err), "Error acquiring the state lock") {
			t.Errorf("got %v %s", err, detail(err))
		}
	})
}

func TestDetailIsBoundedAtWholeParagraphs(t *testing.T) {
	t.Parallel()
	var d diagnostics
	log := "Warning: old\n\nskipped\n\n\x1b[31m╷\n│ Error: first\n│\n│ " + strings.Repeat("CANARY ", maxDetail) + "\n╵\n" +
		strings.Repeat("Error: again\n\nwhy\n\n", maxDetail)
	for paragraph := range paragraphs(strings.NewReader(log)) {
		d.add(paragraph)
	}
	got := d.detail()
	if !strings.HasPrefix(got, "Error: first\n\n"+omission+"\n\nError: again") || strings.Contains(got, "CANARY") || len(got) > maxDetail+len(omission) {
		t.Errorf("got %d bytes: %.200q", len(got), got)
	}
}
