package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

const (
	planByHand = `
git clone --quiet --depth 1 "$ORIGIN" .
terraform -chdir=prod init -input=false -no-color
terraform -chdir=prod fmt -check
terraform -chdir=prod validate -no-color
terraform -chdir=prod plan -input=false -no-color -out=tfplan
terraform -chdir=prod show -json tfplan >plan.json
`
	checkByHand = `
cd ansible
export FILES=$WORLD/hosts/bot
ansible-playbook -i hosts.ini --syntax-check site.yml
ansible-playbook -i hosts.ini --check --diff site.yml
`
	// allAtOnce is the best that a person could do with the same commands.
	allAtOnce = `
git clone --quiet --depth 1 "$ORIGIN" .
export FILES=$WORLD/hosts/bot
(cd ansible && ansible-playbook -i hosts.ini --check --diff site.yml) & check=$!
(cd ansible && ansible-playbook -i hosts.ini --syntax-check site.yml) & syntax=$!
terraform -chdir=prod fmt -check & fmt=$!
terraform -chdir=prod init -input=false -no-color
terraform -chdir=prod validate -no-color & validate=$!
terraform -chdir=prod plan -input=false -no-color -out=tfplan
terraform -chdir=prod show -json tfplan >plan.json
for job in $check $syntax $fmt $validate; do wait $job; done
`
)

// What can be won depends on the playbook, as modules on local hosts keep every core busy by themselves.
func BenchmarkCardBoth(b *testing.B) {
	p := preview{resources: 1000, tasks: 10, light: 20, alsoAtOnce: true}
	report(p.measure(b, *rounds, "Webhook to card: 1,000 resources, 30 tasks (10 modules), 3 hosts", ratioAtMost(0.92))...)
}

func BenchmarkCardModules(b *testing.B) {
	p := preview{resources: 1000, tasks: 30, alsoAtOnce: true}
	report(p.measure(b, *rounds, "Webhook to card: 1,000 resources, 30 tasks (all modules), 3 hosts", ratioAtMost(0.92))...)
}

func BenchmarkCardWaiting(b *testing.B) {
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(10 * time.Second)
		fmt.Fprint(w, `{"version": 4, "serial": 1, "lineage": "cloud", "outputs": {}, "resources": []}`)
	}))
	defer cloud.Close()
	p := preview{resources: 10, tasks: 3}
	p.moreTerraform = fmt.Sprintf(`
data "terraform_remote_state" "cloud" {
  backend = "http"
  config  = { address = %q }
}
`, cloud.URL)
	p.moreTasks = `    - name: Ask the cloud
      ansible.builtin.command: sleep 10
      check_mode: false
      changed_when: false
`
	report(p.measure(b, *rounds, "Webhook to card: 10 resources, 3 tasks, each tool waits 10 s", ratioAtMost(0.60))...)
}

func BenchmarkCardTerraform(b *testing.B) {
	report(preview{resources: 1000}.measure(b, 3**rounds, "Webhook to card: Terraform alone, 1,000 resources", ratioAtMost(1.10))...)
}

// preview is a change that creates every resource, and in which each of tasks changes every host.
type preview struct {
	resources, tasks, light  int
	alsoAtOnce               bool
	moreTerraform, moreTasks string
}

func (p preview) release(n int) files {
	f := files{"prod/backend.tf": backend("prod"), "prod/main.tf": resources(p.resources, n) + p.moreTerraform}
	if p.tasks > 0 {
		f["ansible/hosts.ini"], f["ansible/site.yml"] = threeHosts, playbook(p.tasks, p.light, n)+p.moreTasks
	}
	return f
}

func (p preview) measure(b *testing.B, rounds int, work string, goal target) []row {
	settings, script := environment("prod")+"    guardrails: [fmt, validate]\n", planByHand
	onCard := []string{fmt.Sprintf("+%d ~0 -0", p.resources), "✓ fmt, validate"}
	printed := []string{fmt.Sprintf("Plan: %d to add", p.resources)}
	if p.tasks > 0 {
		settings, script = environment("prod")+withPlaybook+"    guardrails: [fmt, validate, syntax-check]\n", script+checkByHand
		onCard = append(onCard, fmt.Sprintf("%d tasks change 3 hosts", p.tasks), "syntax-check")
		printed = append(printed, fmt.Sprintf("changed=%d ", p.tasks))
	}

	changesNothing := "- hosts: web\n"
	if p.moreTasks != "" { // they run for real, and would be held if they were new
		changesNothing = playbook(0, 0, 0) + p.moreTasks
	}
	w := newWorld(b, files{"prod/backend.tf": backend("prod"), "ansible/hosts.ini": threeHosts, "ansible/site.yml": changesNothing})
	w.serve(settings)
	card := w.await(after("prod", 0), policy.Unneeded)
	w.rest()
	release := 0
	sides := []func() float64{
		func() (seconds float64) {
			release++
			card, seconds = w.timeToCard(card, p.release(release), onCard...)
			return seconds
		},
		func() float64 { return w.shell(b.TempDir(), script, printed...) },
	}
	if p.alsoAtOnce {
		sides = append(sides, func() float64 { return w.shell(b.TempDir(), allAtOnce, printed...) })
	}
	took := inTurns(rounds, sides...)
	rows := []row{{work, "s", took[0], took[1], goal}}
	if p.alsoAtOnce {
		rows = append(rows, row{work: "  the same commands all at once, by hand", unit: "s", ours: took[2], baseline: took[1]})
	}
	return rows
}

// timeToCard merges a change, and returns the card that follows last and the seconds until it had its buttons.
// It then discards the card.
func (w *world) timeToCard(last stage.Card, change files, phrases ...string) (stage.Card, float64) {
	delivered := w.merge(change)
	card := w.await(after(last.Env, last.Run), policy.Waiting, phrases...)
	defer w.discard(card)
	return card, time.Since(delivered).Seconds()
}
