package histories

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// player makes the choices of one history.
type player struct {
	oracle
	gate   Gate
	quick  QuickGate // the same, or nil
	random *rand.Rand
	story  []string

	tree  Tree
	env   string
	names int // used so far, for folders and environments

	backedUp *backup
}

// backup is what was true when one was made.
type backup struct {
	card     Card
	frozen   bool
	standing standing
}

// Start is the repository's first commit, which the gate is given before Play.
var Start = Tree{Root: File{Dir: "root"}, Modules: []Module{{File: File{Dir: "modules/first"}, Used: true}}}

// Play plays one history. Its error says what went wrong, and tells the story up to there.
func Play(gate Gate, seed uint64, steps int) error {
	p := &player{
		oracle: oracle{edits: map[Mark]*edit{}, approved: map[int64][]string{}, requests: map[int64]Request{}},
		gate:   gate, random: rand.New(rand.NewPCG(seed, 0)), tree: Start, env: "prod",
	}
	p.quick, _ = gate.(QuickGate)
	gate.Configure(p.env, p.tree.Root.Dir)
	err := p.everyoneHelps()
	for range steps {
		if err == nil {
			err = p.step()
		}
	}
	if err == nil {
		err = p.everyoneHelps()
	}
	if err != nil {
		return fmt.Errorf("seed %d: %w, after:\n%s", seed, err, strings.Join(p.story, "\n"))
	}
	return nil
}

func (p *player) tell(format string, args ...any) {
	p.story = append(p.story, fmt.Sprintf(format, args...))
}

func pick[T any](p *player, choices ...T) T { return choices[p.random.IntN(len(choices))] }

func (p *player) newName(prefix string) string {
	p.names++
	return fmt.Sprint(prefix, p.names)
}

// step is one thing that happens. Then each person tries to get the newest card applied alone, or all help, or nobody looks.
func (p *player) step() error {
	events := []func() error{p.edit, p.edit, p.edit, p.edit, p.edit, p.edit, p.rename, p.freeze, p.approveForLater, p.request, p.request, p.backUpOrRestore}
	if p.quick != nil {
		events = append(events, p.renameBranch, p.linger, p.outage, p.approveAll)
	}
	if err := pick(p, events...)(); err != nil {
		return err
	}
	if err := p.judge(p.gate.Infrastructure(), 0); err != nil {
		return err
	}
	return pick(p, p.aloneFirst, p.aloneFirst, p.everyoneHelps, p.discard, nothing)()
}

func nothing() error { return nil }

func (p *player) rename() error {
	p.env = p.newName("env")
	p.tell("the environment is renamed to %s", p.env)
	p.gate.Configure(p.env, p.tree.Root.Dir)
	return nil
}

func (p *player) renameBranch() error {
	p.tell("the branch is renamed")
	p.quick.RenameBranch()
	return nil
}

func (p *player) freeze() error {
	p.toggleFreeze()
	return nil
}

func (p *player) toggleFreeze() {
	p.frozen = !p.frozen
	p.tell("frozen: %t", p.frozen)
	p.gate.SetFrozen(p.frozen)
}

func (p *player) backUpOrRestore() error {
	old := p.backedUp
	if old == nil {
		p.tell("a backup is made")
		p.backedUp = &backup{card: p.gate.Card(), frozen: p.frozen, standing: p.standing}
		p.gate.Backup()
		return nil
	}
	p.tell("the backup is restored")
	p.gate.Restore()
	p.backedUp = nil
	p.frozen = old.frozen
	clear(p.approved)
	p.standing = standing{askers: old.standing.askers, made: true}
	for _, infrastructure := range slices.Clone(p.whole) { // the backup knows of no rollback since
		p.reach(infrastructure)
	}
	for _, who := range People {
		if slices.Contains(old.card.Buttons, "Approve") && p.gate.Press(who, old.card, "Approve", "") {
			return fmt.Errorf("run %d from the backup could be approved again", old.card.Run)
		}
	}
	return nil
}

func (p *player) discard() error {
	return p.press(People[0], "Discard", "")
}

// press presses a button of the newest card, if it has that one.
func (p *player) press(who, button, answer string) error {
	_, err := p.try(who, button, answer)
	return err
}

// try is press, and reports whether the gate took the click.
func (p *player) try(who, button, answer string) (taken bool, err error) {
	card := p.gate.Card()
	if !slices.Contains(card.Buttons, button) || !p.gate.Press(who, card, button, answer) {
		return false, nil
	}
	p.tell("  %s presses %s on run %d", who, button, card.Run)
	p.pressed(who, card, button)
	var approvedRun int64
	if button == "Approve" {
		approvedRun = card.Run
	}
	now := p.gate.Infrastructure()
	after := p.gate.Card()
	whole := after.Settled && (after.Request == Remainder || after.Request == Replacement || !p.made)
	if want := p.tree.Applied(); whole && !now.Equal(want) {
		return true, fmt.Errorf("the commit is settled with %v in the infrastructure, where its files say %v", now, want)
	}
	err = p.judge(now, approvedRun)
	if whole {
		p.reach(now)
	}
	return true, err
}

// pressAll has someone press all that could take the card on. They say of any unknown address that it is nobody's.
func (p *player) pressAll(who string) error {
	for _, button := range []string{"Plan again", "Accept", "Identify", "Approve"} {
		if button == "Identify" && who != hider {
			continue
		}
		if button == "Plan again" && slices.Contains(p.gate.Card().Buttons, "Discard") {
			continue // it is open still
		}
		if err := p.press(who, button, "nobody"); err != nil {
			return err
		}
	}
	return nil
}

// allPress goes round often enough for any card, and those that follow it.
func (p *player) allPress() error {
	for turn := range 3 * len(People) {
		if err := p.pressAll(People[turn%len(People)]); err != nil {
			return err
		}
	}
	return nil
}

// aloneFirst lets the author of an edit that is not yet applied try their luck.
func (p *player) aloneFirst() error {
	var authors []string
	for mark := range Mark(len(p.edits)) {
		if e := p.edits[mark+1]; !e.reached {
			authors = append(authors, e.Author)
		}
	}
	if len(authors) == 0 {
		return nil
	}
	return p.pressAll(pick(p, authors...))
}

// everyoneHelps has to bring the infrastructure to the branch's head.
func (p *player) everyoneHelps() error {
	if p.frozen {
		p.toggleFreeze()
	}
	if p.made && p.gate.Ask(People[0], Command{Verb: "plan"}) {
		p.tell("%s asks for a plan", People[0])
		p.made = false
	}
	if err := p.allPress(); err != nil {
		return err
	}
	now := p.gate.Infrastructure()
	want := p.tree.Applied()
	if !p.gate.Card().Settled || !now.Equal(want) {
		return fmt.Errorf("with everyone's help the infrastructure has %v, where the branch says %v", now, want)
	}
	if p.quick != nil && !slices.Equal(p.quick.Spare().Marks, want.Ansible) {
		return fmt.Errorf("with everyone's help the spare host has %v, where the branch says %v", p.quick.Spare().Marks, want.Ansible)
	}
	return nil
}
