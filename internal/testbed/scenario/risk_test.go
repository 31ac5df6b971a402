package scenario

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestARiskWaitsForAClickWhereApprovalsIsZero(t *testing.T) {
	w := newWorld(t, sample)
	w.deploy(prodTerraform + `    approvals: 0
    card_values: false
    risks:
      rules:
        - name: preview-release
          kind: downtime
          resources: {terraform_data: input}
          when: becomes
          values: "*-beta"
          says: runs a preview release
          detail: ({after})
`)
	w.merge(mika, "Upgrade", appAt("v2"))
	w.next("prod", policy.Applied)

	w.merge(mika, "Try the beta", appAt("v3-beta"))
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "runs a preview release (v3-beta)", "Needs 1 approval")
	w.inState("prod", "app", "v2")
	w.apply(noor, card)
	w.inState("prod", "app", "v3-beta")
}
