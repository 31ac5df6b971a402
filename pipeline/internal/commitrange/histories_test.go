package commitrange

import (
	"flag"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/histories"
	"github.com/plangate/plangate/internal/testbed/testtools"
)

var historyCount = flag.Uint64("histories", 2000, "how many random histories to play")

// The range and the rules are the real ones. Git, GitHub and the tools are in memory here, and real in the scenarios.
func TestRandomHistoriesNeedASecondPerson(t *testing.T) {
	testtools.Long(t)
	t.Parallel()
	for seed := range *historyCount {
		if err := histories.Play(newQuickGate(t.Context()), seed, 12); err != nil {
			t.Fatal(err)
		}
	}
}

// An oracle that passes a wrong gate proves nothing.
func TestRandomHistoriesCatchWrongGates(t *testing.T) {
	testtools.Long(t)
	t.Parallel()
	for want, spoil := range map[flaw]string{
		followsPaths:    "which is their own",
		missesSharing:   "the commit is settled with",
		trustsTheList:   "which is their own",
		warnsOfUnknown:  "which is their own",
		forgetsOnRename: "",
		appliesEarly:    "with no approval",
		forgetsAskers:   "only those who asked",
		settlesPartials: "which is their own",
		keepsApplied:    "which is their own",
		rollsForward:    "rolled forward with no merge",
		trustsBackups:   "could be approved again",
	} {
		caught := false
		for seed := uint64(0); seed < 500 && !caught; seed++ {
			g := newQuickGate(t.Context())
			g.flaw = want
			err := histories.Play(g, seed, 12)
			caught = err != nil && strings.Contains(err.Error(), spoil)
		}
		if !caught {
			t.Errorf("no history caught a gate that %s", want)
		}
	}
}

type flaw string

const (
	followsPaths    flaw = "takes only the commits that touch today's paths"
	missesSharing   flaw = "does not see that the root reads a file of Ansible's"
	trustsTheList   flaw = "takes authors from GitHub's list alone"
	warnsOfUnknown  flaw = "only warns of an unknown address"
	forgetsOnRename flaw = "forgets a renamed environment"
	appliesEarly    flaw = "applies before the chosen time"
	forgetsAskers   flaw = "lets whoever asked approve"
	settlesPartials flaw = "counts the commit of a partial run as applied"
	keepsApplied    flaw = "counts a commit as applied after its rollback"
	rollsForward    flaw = "forgets a rollback"
	trustsBackups   flaw = "does not notice a restore"
)
