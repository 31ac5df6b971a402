package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

// The script has a state and hosts' files of its own. Its plan is made beforehand, as the bot's is.
const (
	saveByHand = `
git clone --quiet --depth 1 "$ORIGIN" .
terraform -chdir=prod init -input=false -no-color -backend-config=path=$WORLD/hand.tfstate
terraform -chdir=prod plan -input=false -no-color -out=tfplan
rm -r prod/.terraform
`
	initByHand = `
terraform -chdir=prod init -input=false -no-color -backend-config=path=$WORLD/hand.tfstate
`
	recheckByHand = `
(cd ansible && FILES=$WORLD/hosts/hand ansible-playbook -i hosts.ini --check --diff site.yml)
`
	applyByHand = `
terraform -chdir=prod apply -input=false -no-color tfplan
cd ansible
FILES=$WORLD/hosts/hand ansible-playbook -i hosts.ini site.yml
`
)

// With 1,000 resources Terraform spends half a minute rewriting its local state, which would hide the bot's share.
func BenchmarkApprove(b *testing.B) {
	ours, baseline := preview{resources: 100, tasks: 30}.approve(b, withPlaybook, initByHand+applyByHand)
	report(row{"Approve to result: 100 resources, 30 tasks on 3 hosts", "s", ours, baseline, ratioAtMost(1.05)})
}

func BenchmarkRecheck(b *testing.B) {
	byDefault := strings.Replace(withPlaybook, ", recheck: false", "", 1)
	ours, baseline := preview{resources: 100, tasks: 10}.approve(b, byDefault, initByHand+recheckByHand+applyByHand)
	report(row{"Approve to result with the recheck: 100 resources, 10 tasks on 3 hosts", "s", ours, baseline, ratioAtMost(1.00)})
}

// approve has the bot and the script each apply a release in every round.
func (p preview) approve(b *testing.B, playbookSettings, script string) (ours, baseline samples) {
	w := newWorld(b, p.release(0))
	w.serve(environment("prod") + playbookSettings)
	var run int64
	for release := range *rounds {
		if release > 0 {
			w.merge(p.release(release))
		}
		card, dir := w.await(after("prod", run), policy.Waiting), b.TempDir()
		run = card.Run
		w.shell(dir, saveByHand)
		byBot := func() { ours = append(ours, w.apply(card)) }
		byHand := func() { baseline = append(baseline, w.shell(dir, script)) }
		for turn := range 2 {
			[]func(){byBot, byHand}[(release+turn)%2]()
		}
		for _, state := range []string{"prod.tfstate", "hand.tfstate"} {
			w.expect(w.read(state), fmt.Sprintf("node %d of release %d", p.resources-1, release))
		}
		for _, file := range []string{"hosts/bot-web3.conf", "hosts/hand-web3.conf"} {
			w.expect(w.read(file), fmt.Sprintf("option%d=release %d", p.tasks, release))
		}
	}
	return ours, baseline
}
