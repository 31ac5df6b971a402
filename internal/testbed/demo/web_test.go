package demo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
)

// sees waits for a visible element with all these phrases, and returns its text.
func (v visitor) sees(selector string, phrases ...string) string {
	v.t.Helper()
	return evaluate[string](v, "visitor.read", selector, append([]string{}, phrases...))
}

// clicks the last element that has this label.
func (v visitor) clicks(selector, label string) {
	v.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		at := evaluate[point](v, "visitor.aim", selector, []string{label})
		v.does(chromedp.MouseClickXY(at.X, at.Y))
		if evaluate[bool](v, "visitor.landed") {
			return
		}
	}
	v.t.Fatalf("something covers %s %q", selector, label)
}

func (v visitor) types(text string) {
	v.t.Helper()
	v.does(chromedp.KeyEvent(text))
}

// becomes picks a name by typing it, since a list that has dropped down is no part of the page.
func (v visitor) becomes(name string) {
	v.t.Helper()
	v.does(chromedp.Focus(chromedp.ID("user")))
	v.types(name[:1])
	v.sees("title", name)
}

func (v visitor) causes(event, answer string) {
	v.t.Helper()
	v.clicks("#events button", event)
	v.sees("#toast", answer)
}

const (
	aCard    = "#messages article"
	aButton  = "#messages .button"
	anAnswer = "#messages .ephemeral"

	markedUpTitle = `<img src=x onerror=alert(1)> *now*`
	markedUpName  = `<script>alert(2)</script><u>x</u>&amp;`
)

// The events that the story tells of are checked there.
func TestThePageInABrowser(t *testing.T) {
	testtools.Program(t, "terraform")
	t.Setenv("PATH", filepath.Dir(testtools.OldestAnsible(t))+string(os.PathListSeparator)+os.Getenv("PATH")) // it starts sooner
	listener, err := listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	url := fmt.Sprintf("http://%s/", listener.Addr())
	err = run(t.Context(), quiet, func(d *demo) error {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		served := make(chan error, 1)
		go func() { served <- d.serve(ctx, listener, onto(&out)) }()

		v := visit(t, url)
		v.deploys()
		v.mergesALot(d)
		v.allowsTheDestroy()
		v.approvesAndReadsTheThread()
		stop()
		return <-served
	})
	if err != nil || !strings.Contains(out.String(), "Open "+url) {
		t.Errorf("%v, after:\n%s", err, &out)
	}
}

func (v visitor) deploys() {
	v.causes("Merge the fix for fmt", "untidy Terraform first")
	v.causes("Tamper with a file on web2", "approve prod's card first")
	v.sees(aCard, "prod · waiting for approval", "+6 ~0 -0")
	v.becomes(stage.Lee)
	v.clicks(aButton, "Approve")
	v.sees(anAnswer, "Only visible to you", "needs a second person")

	v.becomes(stage.Noor)
	if shown := v.sees("#messages"); strings.Contains(shown, "Only visible to you") {
		v.t.Errorf("noor sees lee's refusal:\n%s", shown)
	}
	v.clicks(aButton, "Approve")
	v.sees(aCard, "prod · applied")
	v.sees("#disk button", "web2/shop.conf")
}

func (v visitor) mergesALot(d *demo) {
	v.becomes(stage.Mika)
	v.causes("Merge untidy Terraform", `mika merges the pull request "Add a DNS record`)
	v.sees(aCard, "Guardrail fmt", "dns.tf")
	v.becomes(stage.Sam)
	v.clicks(aButton, "Approve")
	v.sees(anAnswer, "fmt")

	v.becomes(stage.Mika)
	v.causes("Merge the fix for fmt", "Run terraform fmt")
	v.causes("Merge a task that previews miss", "the plugin")
	v.causes("Merge a new image for web2", "Debian 13")
	v.causes("Merge a rename", "db_firewall")
	task := fmt.Sprintf("\n    - name: %q\n      ansible.builtin.raw: \"true\"\n      run_once: true\n", markedUpName)
	_, err := d.repo.merge(stage.Mika, "ansible/site.yml", add(task, markedUpTitle))
	v.must(err)
	v.sees(aCard, "2 to destroy", "moved {", `terraform_data.server["web2"]`, "Install the plugin", "✓ fmt", markedUpTitle, markedUpName)
}

func (v visitor) allowsTheDestroy() {
	v.becomes(stage.Sam)
	v.clicks(aButton, "Approve")
	v.sees(anAnswer, "Allow destroy")
	v.clicks(aButton, "Allow destroy")
	v.sees("#modal", `terraform_data.server["web2"]`)
	v.clicks("#modal input", "")
	v.types("pro")
	v.clicks("#modal textarea", "")
	v.types("web1 takes over")
	v.clicks("#modal .primary", "")
	v.sees("#modal .problem", "prod")
	v.clicks("#modal input", "")
	v.types("d\r")
	v.sees(aCard, "sam allowed the destroy")
	v.sees("#disk button", "web2/os-release", "debian-12")
}

func (v visitor) approvesAndReadsTheThread() {
	v.clicks(aButton, "Approve")
	v.sees(aCard, "prod · applied", markedUpTitle, "not shown")
	v.sees("#disk button", "web2/os-release", "debian-13")
	v.sees("#disk button", "web1/enabled-plugin", "1")

	v.clicks("#messages .replies", "replies")
	v.sees("#replies", "web1 takes over", "Applied.", "Enable the plugin")
	v.clicks("#replies .file", "Log of the apply")
	v.sees("#popup pre", "Apply complete!", markedUpName)
	const foreign = `() => [...document.querySelectorAll('body :is(script, u, img:not([src="/static/icon.svg"]))')].map((e) => e.outerHTML)`
	if made := evaluate[[]string](v, foreign); len(made) > 0 {
		v.t.Errorf("text from the repository became %q", made)
	}
}
