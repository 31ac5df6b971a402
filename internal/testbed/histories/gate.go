package histories

import "time"

// People are the approvers, all made up. The first is an admin too.
var People = []string{"sam", "mika", "noor"}

// Gate is the product, as people use it. Each method returns once all that it causes has happened.
type Gate interface {
	// Configure puts in force one environment with that name and Terraform root.
	Configure(env, root string)
	Land(Commit)
	// Card returns the environment's newest card.
	Card() Card
	// Press reports whether the gate took the click. The answer is for the dialog of Identify.
	// Approve for later is always for Wait from now.
	Press(who string, card Card, button, answer string) bool
	// Ask reports whether the gate took the command.
	Ask(who string, command Command) bool
	// Pass moves the clock.
	Pass(time.Duration)
	SetFrozen(bool)
	Backup()
	Restore()
	Infrastructure() Infrastructure
}

// QuickGate is a Gate whose steps cost next to nothing, so that its histories can have more in them.
// It has a spare host beside the one in Infrastructure, and each of its merges has a card with Approve all.
type QuickGate interface {
	Gate
	// RenameBranch puts another branch in force, with the same history.
	RenameBranch()
	// Reminders returns who was mentioned in each reminder of the newest card.
	Reminders() [][]string
	SetSpareDown(bool)
	Spare() Host
	// TakeTurn is for a run that Approve all has queued, which waits until then.
	TakeTurn()
}

// Host is the marks that the playbook has put on one, and whether the gate says that it is behind.
type Host struct {
	Marks  []Mark
	Behind bool
}

// Card is a run's message as someone read it.
type Card struct {
	Run     int64
	Buttons []string
	Settled bool // it says applied, or nothing to apply
	Request Request
	// Handle tells the gate which reading this is, since run numbers repeat after a restore.
	Handle int
}

// Commit is an edit on its way to the branch.
type Commit struct {
	Tree   Tree
	Author string // who really wrote it
	Via    Route
	Opener string // who opens the pull request
	Email  string // for Unlinked
}

// Route is how an edit arrives.
type Route string

// The last two hide the author in the pull request of someone else.
const (
	Merged   Route = "merged"
	Pushed   Route = "pushed"
	Stacked  Route = "in a stack" // in a commit that the pull request's list lacks
	Unlinked Route = "with an unlinked address"
)
