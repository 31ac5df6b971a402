package scenario

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

var (
	soakKills = flag.Int("soak.kills", 16, "how often the fault run kills the bot, at least")
	soakSeed  = flag.Uint64("soak.seed", 1, "the seed of the fault run's choices; the machine's timing is not seeded")
)

// phase is what the bot is doing when it is killed. With two environments it is often two things.
type phase string

const (
	starting    phase = "starting"
	planning          = phase(policy.Planning)
	waiting           = phase(policy.Waiting)
	approved          = phase(policy.Approved)
	applying          = phase(policy.Applying)
	inTerraform phase = "inside terraform apply"
	recovering        = phase(policy.Interrupted)
	anyTime     phase = "any time"

	soakTick = 10 * time.Millisecond
)

var (
	phases   = []phase{starting, planning, waiting, approved, applying, inTerraform, recovering}
	soakEnvs = []string{"prod", "stg"}
)

// soak is a fault run. Chance decides when things happen, so unlike the other stories it goes by the clock.
type soak struct {
	*world
	chance *rand.Rand
	tally  *tally
	kills  int
	landed map[phase]int
	faults int

	states map[string]phase // by environment, from the log
	read   int              // how much of the log that has taken in
}

func TestSoak(t *testing.T) {
	testtools.Slow(t)
	first := files{}
	for _, env := range soakEnvs {
		first = first.with(release(env, 0))
	}
	w := newWorld(t, first)
	s := &soak{world: w, chance: rand.New(rand.NewPCG(*soakSeed, 0)), tally: newTally(w), landed: map[phase]int{}, states: map[string]phase{}}
	var environments string
	for _, env := range soakEnvs {
		environments += fmt.Sprintf("  %s: {approvers: [mika, noor, sam], terraform: {dir: %[1]s, binary: $BIN/terraform}}\n", env)
	}
	w.configure(stage.Settings{Environments: environments, GitHub: "poll: 300ms"})
	_, err := binary()
	w.must(err)
	began := time.Now()

	people := newCrowd(w, s.tally, rand.New(rand.NewPCG(*soakSeed, 1)))
	working, leave := context.WithCancel(t.Context())
	var present sync.WaitGroup
	defer present.Wait()
	defer leave()
	present.Go(func() { people.work(working) })

	for aims := []phase(nil); !t.Failed() && (s.kills < *soakKills || len(s.missed()) > 0); aims = aims[1:] {
		if len(aims) == 0 {
			aims = s.aims()
		}
		s.round(aims[0])
	}
	people.settling.Store(true)
	bot := w.boot()
	if !s.until(people.done.Load) {
		t.Error("the environments never came to rest")
	}
	leave()
	present.Wait()
	harm := s.reckon(people, bot)

	t.Logf("seed %d, %d kills, %d other faults, %s", *soakSeed, s.kills, s.faults, time.Since(began).Round(time.Second))
	for _, p := range phases {
		t.Logf("kills while %s: %d", p, s.landed[p])
	}
	harm.report(t)
}

func (s *soak) missed() []phase {
	return slices.DeleteFunc(slices.Clone(phases), func(p phase) bool { return s.landed[p] > 0 })
}

// aims deals the phases for the next kills. Left to chance alone, few would land in the short ones.
func (s *soak) aims() []phase {
	if s.kills > *soakKills+50 {
		s.t.Fatalf("no kill has landed while %v", s.missed())
	} else if s.kills >= *soakKills {
		return slices.Concat([]phase{inTerraform}, s.missed()) // there is nothing to recover from unless an apply was killed
	}
	aims := append(slices.Clone(phases), anyTime)
	s.chance.Shuffle(len(aims), func(i, j int) { aims[i], aims[j] = aims[j], aims[i] })
	return aims
}

// round starts the bot, breaks a stand-in, and kills the bot at some moment of the phase.
func (s *soak) round(aim phase) {
	bot := s.boot()
	lasts, late := s.upTo(time.Second), s.upTo(100*time.Millisecond)
	mend := sync.OnceFunc(s.breakSomething())
	defer mend()
	defer time.AfterFunc(lasts, mend).Stop()

	switch aim {
	case starting:
		late /= 2
	case anyTime:
		late *= 20
	default:
		came := s.until(func() bool {
			now := s.phasesOf(bot)
			// There is nothing to recover from unless an apply was killed.
			return slices.Contains(now, aim) || aim == recovering && !slices.Contains(now, starting)
		})
		if !came {
			s.t.Errorf("after %d kills nothing moves: no run came to be %s", s.kills, aim)
		}
	}
	select {
	case <-time.After(late):
	case <-bot.exited:
		s.t.Fatalf("the bot stopped by itself: %v", bot.err)
	}
	now := s.phasesOf(bot)
	s.crash(bot)
	s.kills++
	for _, p := range now {
		s.landed[p]++
	}
	if s.chance.IntN(8) == 0 {
		s.deleteAnOpenCard()
	}
}

func (s *soak) upTo(most time.Duration) time.Duration {
	return time.Duration(s.chance.Int64N(int64(most)))
}

func (s *soak) until(done func() bool) bool {
	deadline, ticks := time.Now().Add(patience), time.Tick(soakTick)
	for !done() {
		if now := <-ticks; now.After(deadline) {
			return false
		}
	}
	return true
}

var runMoved = regexp.MustCompile(`msg="run is (\w+)" env=(\w+)`)

// phasesOf says what the process is in the middle of, each thing once.
func (s *soak) phasesOf(bot *process) (now []phase) {
	entries, _ := s.log.read()
	for ; s.read < len(entries); s.read++ {
		if m := runMoved.FindStringSubmatch(entries[s.read].message); m != nil {
			s.states[m[2]] = phase(m[1])
		}
	}
	if !s.Slack.Connected() && !bot.hasLogged("msg=serving") {
		return []phase{starting}
	}
	for env, state := range s.states {
		switch {
		case state == applying && !bot.hasLogged(`msg="run is applying" env=`+env): // that was an earlier process
		case state == applying && s.tally.inTerraform(env):
			now = append(now, applying, inTerraform)
		default:
			now = append(now, state)
		}
	}
	slices.Sort(now)
	return slices.Compact(now)
}

// breakSomething returns the way to mend it, unless it mends itself. Rate limits ask for no pause,
// since a bot that is killed forgets one, and the stand-in would hold that against the next.
func (s *soak) breakSomething() (mend func()) {
	method := []string{"chat.postMessage", "chat.postMessage", "chat.update", "users.info"}[s.chance.IntN(4)]
	if s.kills == 0 { // the very first start needs Slack
		return func() {}
	}
	s.faults++
	switch s.chance.IntN(9) {
	case 0:
		s.Slack.SetDown(true)
		return func() { s.Slack.SetDown(false) }
	case 1:
		s.GitHub.SetDown(true)
		return func() { s.GitHub.SetDown(false) }
	case 2:
		return s.Slack.Stall(method)
	case 3:
		return s.Slack.DropSockets
	case 4:
		s.Slack.Spoil(method, fakeslack.WithAnError, 1)
	case 5:
		s.Slack.Spoil(method, fakeslack.ByHangingUp, 1)
	case 6:
		s.Slack.Fail(method, "service_unavailable", 2)
	case 7:
		s.Slack.RateLimit(method, 2, 0)
	default:
		s.GitHub.RateLimit(2, time.Second)
	}
	return func() {}
}

func (s *soak) deleteAnOpenCard() {
	cards := s.Cards()
	if i := slices.IndexFunc(cards, func(c stage.Card) bool { return c.State == policy.Waiting }); i >= 0 {
		s.Slack.DeleteMessage(cards[i].Channel, cards[i].TS)
		s.faults++
	}
}

func (p *process) hasLogged(text string) bool {
	entries, _ := p.log.read()
	return slices.ContainsFunc(entries, func(e entry) bool { return strings.Contains(e.message, text) })
}
