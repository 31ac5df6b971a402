package ansible

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/plangate/plangate/policy"
)

type kind string

// The records of plangate_events.py.
const (
	kindStart     kind = "start"  // always the first
	kindSecret    kind = "secret" // a value from the vault; they all come before the first play
	kindPlay      kind = "play"
	kindNoHosts   kind = "no_hosts" // the play matched none
	kindTask      kind = "task"     // once for each task, before its first result
	kindBegun     kind = "begun"    // in a check, a module that may write is about to run for real
	kindItem      kind = "item"
	kindResult    kind = "result"
	kindConcealed kind = "concealed" // the module reported a change, which the coming result denies
	kindJudged    kind = "judged"    // how far the coming result can be trusted
	kindUnreached kind = "unreached" // the check stopped, and never came to these tasks of a play
	kindHandlers  kind = "handlers"  // a play has ended, and these were its handlers
	kindEnd       kind = "end"       // the last, unless Ansible gave up
	kindFault     kind = "fault"     // the plugin failed, so the record has a gap
)

type status string

const (
	statusOK          status = "ok"
	statusSkipped     status = "skipped"
	statusFailed      status = "failed"
	statusUnreachable status = "unreachable"
)

// event is one record of the plugin's.
type event struct {
	Kind     kind             `json:"kind"`
	Check    bool             `json:"check"` // the run is in check mode
	Task     *task            `json:"task"`  // for kindPlay and kindNoHosts, the play
	TaskID   string           `json:"task_id"`
	Host     string           `json:"host"`
	Item     int              `json:"item"` // for kindConcealed: which of the loop's, from 0
	Secret   string           `json:"secret"`
	Handlers []*task          `json:"handlers"`
	Recap    map[string]tally `json:"recap"`
	Narrowed bool             `json:"narrowed"` // for kindStart: the run's arguments leave out hosts or tasks
	Excluded bool             `json:"excluded"` // for kindNoHosts: they leave out this play
	judgement
	result

	items      []result // of a loop, whose own result is only a summary
	occurrence int      // how often the host has come to this task, from 1
	begun      bool     // a kindBegun came before this result
}

// whole reports whether a record has all that its kind needs.
func (e event) whole() bool {
	switch e.Kind {
	case kindPlay, kindTask:
		return e.Task != nil
	case kindJudged, kindUnreached:
		return (e.Kind == kindJudged || e.Task != nil) && !slices.ContainsFunc(e.Unseen, func(u unseen) bool { return u.Task == nil })
	case kindHandlers:
		return !slices.Contains(e.Handlers, nil)
	case kindStart, kindSecret, kindNoHosts, kindBegun, kindItem, kindResult, kindConcealed, kindEnd, kindFault:
		return true
	default:
		return false
	}
}

// result is the outcome of a task, or of one item of its loop, on one host.
type result struct {
	Status   status `json:"status"`
	Changed  bool   `json:"changed"`
	Ignored  bool   `json:"ignored"`  // ignore_errors
	Hidden   bool   `json:"hidden"`   // no_log, which erases all that follows but Real and Delegate
	Real     bool   `json:"real"`     // check mode was off for it
	Delegate string `json:"delegate"` // the host that a real task was delegated to
	Answered bool   `json:"answered"` // the module itself spoke, so it ran on the host
	Error    string `json:"error"`
	Diff     string `json:"diff"`

	Concealed policy.Concealment `json:"concealed"` // Changed is the module's word, against the task's
	verdict   verdict
}

// tally is one host's line of Ansible's recap.
type tally struct {
	OK, Changed, Unreachable, Failures, Skipped, Rescued, Ignored int
}

// place is where a play or task is written, and its name as written.
type place struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// task is a task as written. Nothing in it is rendered.
type task struct {
	place
	ID       string  `json:"id"`   // differs from run to run
	Turn     int     `json:"turn"` // among its namesakes in its file, from 1
	Module   string  `json:"module"`
	Parents  []place `json:"parents"` // the includes and imports that lead to it, outermost first
	Digest   string  `json:"digest"`
	MayClaim bool    `json:"may_claim"` // its changed_when can report a change
	Reads    bool    `json:"reads"`     // it only waits, or looks at the host
	Risk     risk    `json:"risk"`      // as far as it can be told without the variables
	Handler  bool    `json:"handler"`

	route string // its play, its parents and itself; that of an include is a prefix of its tasks'
}

var (
	includeModules   = []string{"include", "include_tasks", "include_role"}
	inventoryModules = []string{"add_host", "group_by"}
	// controllerModules never touch a host.
	controllerModules = slices.Concat(includeModules, inventoryModules, []string{
		"assert", "debug", "fail", "include_vars", "pause", "set_fact", "set_stats", "validate_argument_spec",
	})
)

func (t *task) onController() bool { return slices.Contains(controllerModules, t.Module) }

// mayAct is false for a task that can act on a host only through the variables that it sets.
func (t *task) mayAct() bool {
	return !t.onController() && !t.Reads || t.MayClaim || slices.Contains(includeModules, t.Module)
}

// step is quoted so that no name can pass for a longer route.
func (p place) step() string {
	return fmt.Sprintf("%q>", fmt.Sprintf("%s:%d %s", p.File, p.Line, p.Name))
}

func (p place) String() string { return fmt.Sprintf("%q (%s:%d)", p.Name, p.File, p.Line) }

// entry is the task as a list shows it, as yet without hosts.
func (t *task) entry(occurrence int) policy.Task {
	return policy.Task{
		Name:        t.Name,
		Hosts:       []string{},
		Module:      t.Module,
		File:        t.File,
		Line:        t.Line,
		ID:          t.identity(),
		Key:         fmt.Sprintf("%s%d", t.route, occurrence),
		Fingerprint: t.fingerprint(),
	}
}

// identity leaves out the line and the content, which change from commit to commit.
func (t *task) identity() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", t.File, t.Name, t.Turn))
	return fmt.Sprintf("%x", sum[:16])
}

func (e event) entry() policy.Task { return e.Task.entry(e.occurrence) }

// parts are the results to judge: a loop's summary can be ok although an item was skipped.
func (e event) parts() []result {
	if len(e.items) > 0 {
		return e.items
	}
	return []result{e.result}
}

// reveal puts back a change that the module reported and changed_when erased.
func (e *event) reveal(concealed event) {
	part := &e.result
	if concealed.Item >= 0 && concealed.Item < len(e.items) {
		part = &e.items[concealed.Item]
	}
	e.Changed = true
	part.Changed = true
	part.Concealed = concealed.Concealed
}

// changes reports whether r changes a host, and not merely the inventory in memory.
func (t *task) changes(r result) bool {
	return r.Changed && r.Status != statusSkipped && !slices.Contains(inventoryModules, t.Module)
}

func reachedHosts(events []event) []string {
	var hosts []string
	for _, e := range events {
		if e.Kind != kindResult || e.Task.onController() {
			continue
		}
		if slices.ContainsFunc(e.parts(), func(r result) bool {
			return r.Status == statusOK || r.Answered && r.Status != statusUnreachable
		}) {
			hosts = append(hosts, e.Host)
		}
	}

	return sortedSet(hosts)
}

// rescues counts the failures of each host that a rescue section took over. Only the recap tells,
// and as any other failure ends the host's play, they are the first that were not ignored.
type rescues map[string]int

func countRescues(events []event) rescues {
	counts := rescues{}
	for _, e := range events {
		for host, tally := range e.Recap {
			counts[host] = tally.Rescued
		}
	}
	return counts
}

// claim reports whether e was rescued. It must be given each result once, in order.
func (r rescues) claim(e event) bool {
	if e.Status != statusFailed || e.Ignored || r[e.Host] == 0 {
		return false
	}
	r[e.Host]--
	return true
}

func (t *task) fingerprint() string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(t.File+"\x00"+t.Digest)))
}
