package scenario

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// tellingTerraform names each plan, and reports each apply before Terraform has a say: it would refuse a plan
// that it has applied, and so hide the bot's attempt.
const tellingTerraform = `#!/bin/sh
case $1 in
plan) echo "$$.$(date +%%s)" > plan-name ;;
apply) read -r version < version; read -r plan < plan-name; echo "${PWD##*/} $version $plan $$" > $HOST/tally ;;
esac
exec '%s' "$@"
`

// tally sets the applies that really began against the approvals that were really given, and asks the bot nothing.
type tally struct {
	mutex      sync.Mutex
	approved   map[int64]bool
	unspent    map[string]int // approved runs not yet applied, by environment and version
	plans      map[string]int // applies, by plan
	pids       map[string]int // the newest apply's, by environment
	applies    int
	unapproved int
}

func newTally(w *world) *tally {
	l := &tally{approved: map[int64]bool{}, unspent: map[string]int{}, plans: map[string]int{}, pids: map[string]int{}}
	script := w.places.Replace(fmt.Sprintf(tellingTerraform, testtools.Program(w.t, "terraform")))
	w.must(os.WriteFile(w.program("terraform"), []byte(script), 0o700)) //nolint:gosec // a program has to be executable
	w.must(syscall.Mkfifo(w.hostFile("tally"), 0o600))
	pipe, err := os.OpenFile(w.hostFile("tally"), os.O_RDWR, 0)
	w.must(err)
	w.t.Cleanup(func() { _ = pipe.Close() }) // it is only read
	go func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			l.apply(lines.Text())
		}
	}()
	return l
}

func (l *tally) approve(card stage.Card, version int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.approved[card.Run] {
		l.approved[card.Run] = true
		l.unspent[fmt.Sprint(card.Env, " ", version)]++
	}
}

func (l *tally) apply(line string) {
	var env, version, plan string
	var pid int
	_, err := fmt.Sscan(line, &env, &version, &plan, &pid)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.applies++
	l.plans[plan]++
	l.pids[env] = pid
	if l.unspent[env+" "+version]--; err != nil || l.unspent[env+" "+version] < 0 {
		l.unapproved++
	}
}

func (l *tally) inTerraform(env string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.pids[env] > 0 && syscall.Kill(l.pids[env], 0) == nil
}

// harm is what a fault run did, and what must not have come of it.
type harm struct {
	merges, runs, applies, acknowledged, refusals, unvouched, events int

	repeated, unapproved, lost, replayed, unanswered, stuck, doubled int
}

func (h harm) report(t *testing.T) {
	t.Logf("%d merges, %d runs, %d applies begun, %d audit events", h.merges, h.runs, h.applies, h.events)
	t.Logf("%d clicks and commands acknowledged; %d refused, %d of them as Slack could not vouch", h.acknowledged, h.refusals, h.unvouched)
	for _, figure := range []struct {
		what  string
		count int
	}{
		{"applies repeated", h.repeated},
		{"applies without approval", h.unapproved},
		{"acknowledged decisions lost", h.lost},
		{"decisions judged twice", h.replayed},
		{"refusals never told", h.unanswered},
		{"runs stuck", h.stuck},
		{"runs with two live cards", h.doubled},
	} {
		if t.Logf("%s: %d", figure.what, figure.count); figure.count != 0 {
			t.Fail()
		}
	}
}

// reckon gives Slack time to catch up, stops the bot, and counts.
func (s *soak) reckon(people *crowd, bot *process) (h harm) {
	s.until(func() bool {
		h = s.count(people)
		return h.lost+h.unanswered+h.stuck == 0 || s.t.Failed()
	})
	s.must(bot.signal(syscall.SIGTERM))
	if output, err := s.command(nil, "audit", "verify").CombinedOutput(); err != nil {
		s.t.Errorf("audit verify: %v: %s", err, output)
	}
	for _, env := range soakEnvs {
		if !s.t.Failed() {
			s.inState(env, "app", fmt.Sprint("v", len(people.commits[env])-1))
		}
	}
	return s.count(people)
}

func (s *soak) count(people *crowd) (h harm) {
	record := s.auditRecord()
	h.events = len(record)
	recorded, refused := map[act]int{}, map[string]int{}
	states, claims := map[int64]policy.State{}, map[int64]int{}
	approvedInRecord := map[int64]bool{}
	for _, e := range record {
		recorded[act{slack: e.Slack, action: e.Action, env: e.Env, run: e.Run}]++
		switch {
		case e.Kind == storage.Refused:
			refused[e.Slack]++
			if h.refusals++; strings.Contains(e.Text, "could not confirm who you are") {
				h.unvouched++
			}
		case e.Kind == storage.Decided && e.Action == policy.Approve && e.By != mika:
			approvedInRecord[e.Run] = true
		case e.Kind == storage.Moved:
			if states[e.Run] = e.State; e.State != policy.Applying {
				break
			}
			if claims[e.Run]++; claims[e.Run] > 1 {
				h.repeated++
			}
			if !approvedInRecord[e.Run] {
				h.unapproved++
			}
		}
	}
	for a, times := range people.sent {
		h.acknowledged += people.acknowledged[a]
		h.lost += max(people.acknowledged[a]-recorded[a], 0)
		h.replayed += max(recorded[a]-times, 0)
	}
	for user, times := range refused {
		h.unanswered += max(times-len(s.Slack.Ephemerals(user)), 0)
	}
	for _, commits := range people.commits {
		h.merges += len(commits) - 1
	}
	h.runs = len(states)
	h.stuck, h.doubled = countCards(s.Cards(), states)

	s.tally.mutex.Lock()
	defer s.tally.mutex.Unlock()
	h.applies = s.tally.applies
	h.repeated += s.tally.applies - len(s.tally.plans)
	h.unapproved += s.tally.unapproved
	return h
}

// countCards takes a run for stuck if it is open, or if its card says other than the record.
func countCards(cards []stage.Card, states map[int64]policy.State) (stuck, doubled int) {
	for run, state := range states {
		own := slices.DeleteFunc(slices.Clone(cards), func(c stage.Card) bool { return c.Run != run })
		if len(own) > 1 {
			doubled++
		}
		if state.Open() || slices.ContainsFunc(own, func(c stage.Card) bool { return c.State != state }) {
			stuck++
		}
	}
	return stuck, doubled
}

func (s *soak) auditRecord() (events []storage.Event) {
	output, err := s.command(nil, "audit", "--json").Output()
	s.must(err)
	for line := range bytes.Lines(output) {
		var e storage.Event
		s.must(json.Unmarshal(line, &e))
		events = append(events, e)
	}
	return events
}
