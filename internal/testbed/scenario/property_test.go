package scenario

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
)

// Each history costs seconds of real Terraform, so by default there are a few, and always the same ones.
// To explore: PLANGATE_TEST_ALL=1 go test ./internal/testbed/scenario -run AnyOrder -rapid.seed=0 -rapid.checks=100 -timeout=1h
func init() {
	for name, value := range map[string]string{"seed": "1", "checks": "4", "nofailfile": "true"} {
		if os.Getenv("RAPID_"+strings.ToUpper(name)) != "" {
			continue
		}
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
}

func TestAnyOrderOfEventsKeepsTheRulesAndAWayForward(t *testing.T) {
	testtools.Slow(t)
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		approvals := rapid.IntRange(1, 2).Draw(rt, "approvals")
		rounds := rapid.SliceOfN(rapid.Custom(drawRound), 6, 8).Draw(rt, "rounds")
		setback := weighted(rt, "setback", "Discard", "Discard", dayMove, restartMove)
		held := t.Run("history", func(t *testing.T) {
			h := newHistory(t, approvals)
			h.goForward()
			for _, r := range rounds {
				if h.play(r); r.Helped {
					h.goForward()
				}
			}
			h.goForward(move{What: setback, Who: sam})
		})
		if !held {
			rt.Fatal("the history above broke a rule, or got stuck")
		}
	})
}

// round is something that happens to the branch, and then what happens while people look at it.
type round struct {
	Arrival          arrival
	Edit             rootEdit
	Author, CoAuthor string
	Merger           string
	Style            fakegithub.Style
	Lost             int // commits that a force push drops
	Moves            []move
	Helped           bool // afterwards, everyone helps to bring the state to the head
}

type arrival string

const (
	byMerge     arrival = "merge"
	byLostHook  arrival = "merge whose webhook is lost"
	byPush      arrival = "push"
	byForcePush arrival = "force push"
	byRewind    arrival = "rewind"
)

// rootEdit is one of these, or a flaw.
type rootEdit string

const (
	harmlessEdit  rootEdit = "is harmless"
	elsewhereEdit rootEdit = "is elsewhere"
	replaceServer rootEdit = "replaces the server"
	toggleCache   rootEdit = "adds or deletes the cache"
)

// move is a click, a restart or a day's wait.
type move struct {
	What string // a button's label, one of requestMoves, restartMove or dayMove
	Who  string // a name, or theAuthor
	Age  int    // how many cards back, counting each state in which a card was seen
}

const (
	restartMove = "restart"
	dayMove     = "a day passes"
	// nextButton is whichever button takes the card on.
	nextButton = "next"

	theAuthor = "the round's author"
	passerBy  = "robin" // in Slack, but not in `people`
)

// weighted picks evenly among its entries, which rapid's own generators do not, so that repeats count as weights.
func weighted[T any](t *rapid.T, label string, entries ...T) T {
	n := 0
	for range 8 {
		if n *= 2; rapid.Bool().Draw(t, label) {
			n++
		}
	}
	return entries[n%len(entries)]
}

func drawRound(t *rapid.T) round {
	return round{
		Arrival: weighted(t, "arrival", byMerge, byMerge, byMerge, byLostHook, byLostHook, byPush, byForcePush, byRewind),
		Edit: weighted(t, "edit", harmlessEdit, harmlessEdit, elsewhereEdit, replaceServer, replaceServer, toggleCache,
			rootEdit(planFails), rootEdit(applyFails), rootEdit(replacesDatabase)),
		Author:   weighted(t, "author", stage.Cast...),
		CoAuthor: weighted(t, "co-author", "", "", "", mika, noor, sam),
		Merger:   weighted(t, "merger", stage.Cast...),
		Style:    weighted(t, "style", fakegithub.MergeCommit, fakegithub.Squash, fakegithub.Rebase, fakegithub.Queue),
		Lost:     rapid.IntRange(1, 3).Draw(t, "lost"),
		Helped:   weighted(t, "helped", false, false, false, true),
		Moves:    rapid.SliceOfN(rapid.Custom(drawMove), 1, 12).Draw(t, "moves"),
	}
}

func drawMove(t *rapid.T) move {
	m := move{
		What: nextButton,
		Who:  weighted(t, "who", theAuthor, theAuthor, mika, noor, sam, mika, noor, sam, lee, passerBy),
		Age:  weighted(t, "age", 0, 0, 0, 0, 0, 0, 1, 3),
	}
	if weighted(t, "unusual", false, false, true) {
		m.What = weighted(t, "what", "Approve", "Approve", "Approve", "Approve", "Approve", "Approve", "Discard", "Discard", restartMove, restartMove, dayMove)
	} else if weighted(t, "asks", false, false, false, false, false, true) {
		m.What = weighted(t, "request", requestMoves...)
	}
	return m
}

func (r round) String() string {
	if r.Arrival == byRewind {
		return fmt.Sprintf("rewind of %d by %s", r.Lost, r.Author)
	}
	return fmt.Sprintf("%s by %s (co-author %q, merger %s, style %d) that %s", r.Arrival, r.Author, r.CoAuthor, r.Merger, r.Style, r.Edit)
}
