package github

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestTeamMembers(t *testing.T) {
	byTokenAndAsApp(t, func(w *world) {
		must(w.hub.CreateRepo("other/infra", "sam", change{})) // so that the App has two installations
		logins := append(slices.Repeat([]string{"mika"}, pageSize), "noor")
		w.hub.SetTeam("other/platform", logins...)
		members := must(w.client.TeamMembers(w.Context(), "other/platform"))
		if last := members[len(members)-1]; len(members) != len(logins) || last.Login != "noor" || last.ID != 2 {
			w.Errorf("got %d members, and the last is %+v", len(members), last)
		}

		fails := func(team policy.Team, words string, passes bool) {
			w.Helper()
			_, err := w.client.TeamMembers(w.Context(), team)
			wantText(t, fmt.Sprint(err), words)
			if Unavailable(err) != passes {
				w.Errorf("taken for an outage: %t, %v", !passes, err)
			}
		}
		fails("other/typo", "check its name", false)
		fails("stranger/platform", "check its name", false)
		w.hub.Refuse("/members", http.StatusForbidden)
		fails("other/platform", "Members: read", false)
		w.hub.SetDown(true)
		fails("other/platform", "", true)
	})
}
