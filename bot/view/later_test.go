package view

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestTheDialogsForLaterNameTheRisksAndDestroys(t *testing.T) {
	for _, action := range []policy.Action{policy.ApproveLater, policy.ApproveAfterFreeze} {
		dialog, err := json.Marshal(Modal(waitingFor(crowded()), policy.Click{Action: action}, ""))
		if err != nil {
			t.Fatal(err)
		}
		wantInOrder(t, string(dialog), "12 risks", "z.opened0", "opens port 100 to the internet", "z.gone11", "opens port 111")
		if picks := strings.Contains(string(dialog), "datetimepicker"); picks != (action == policy.ApproveLater) {
			t.Errorf("%s has a picker: %t", action, picks)
		}
	}
}
