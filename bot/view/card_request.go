package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

// notice is one thing that is special about a run. The card and Describe both show them all.
type notice struct {
	title string
	text  string
	items []string
}

// drawRequest says, before anything else, how this run differs from that of a merge.
func drawRequest(p *page, v card) {
	for _, n := range notices(v.Run, v.Gate.Now) {
		p.line(bold(n.title+" "), plain(n.text))
		list(p, n.items, inThread, func(item string) []span { return []span{plain(item)} })
	}
}

func describeRequest(t *transcript, run *policy.Run, now time.Time) {
	for _, n := range notices(run, now) {
		t.line("%s %s", n.title, n.text)
		for _, item := range n.items {
			t.line("  %s", item)
		}
	}
}

// requestWords is what is special in a word or two, for headlines and lists. It is empty for most runs.
func requestWords(run *policy.Run) string {
	switch q := run.Request; {
	case !q.FollowsBranch():
		return string(q.Kind)
	case q.Partial():
		return "partial run"
	case len(q.Replace) > 0:
		return "forced replacement"
	case q.Remainder != 0:
		return "remainder"
	case run.Comeback.Destroy != 0:
		return "rebuild"
	case run.Comeback.Rollback != 0:
		return "rolls forward"
	default:
		return ""
	}
}

func notices(run *policy.Run, now time.Time) []notice {
	askedBy := "asked for by " + summary.Few(run.Request.By, 3) + "."
	switch run.Request.Kind {
	case policy.AskRollback:
		return slices.Concat(rollbackNotices(run, askedBy), comebackNotices(run))
	case policy.AskDestroy:
		return []notice{{title: "💥 Destroys all of " + run.Env + ", " + askedBy,
			text: "Terraform deletes everything in the state, from the code at " + policy.Short(run.Commit) + "."}}
	case policy.AskCatchUp:
		return []notice{catchUpNotice(run, askedBy)}
	case policy.AskUnlock:
		return unlockNotices(run, askedBy, now)
	default:
		return slices.Concat(planNotices(run, askedBy), comebackNotices(run))
	}
}

func planNotices(run *policy.Run, askedBy string) []notice {
	q := run.Request
	var options []string
	for _, option := range q.Options() {
		if len(*option.Values) > 0 {
			options = append(options, "--"+option.Name+" "+strings.Join(*option.Values, ", "))
		}
	}
	switch {
	case q.Partial():
		return []notice{{title: "🎯 Partial run, " + askedBy, text: partialWords(run), items: options}}
	case q.Remainder != 0:
		return []notice{{title: fmt.Sprintf("🎯 The remainder of run %d,", q.Remainder), text: "which was a partial run " + askedBy}}
	case len(options) > 0:
		return []notice{{title: "♻️ Forced replacement, " + askedBy, items: options}}
	case len(q.By) > 0:
		return []notice{{title: "🔁 Nothing is predicted, but this was " + askedBy,
			text: "Approve runs the playbook all the same, with whatever check mode cannot see."}}
	default:
		return nil
	}
}

func partialWords(run *policy.Run) string {
	const remainder = "It settles nothing, and a card for the remainder follows it."
	switch {
	case run.State == policy.Unneeded:
		return "Only this part was planned, so nothing is settled."
	case !run.State.Open() && run.StartedAt.IsZero():
		return ""
	case !run.Traced || run.Scope.Terraform == run.Scope.Ansible:
		return remainder
	case run.Scope.Terraform:
		return "Only Terraform runs. " + remainder
	default:
		return "Only the playbook runs. " + remainder
	}
}

func comebackNotices(run *policy.Run) (all []notice) {
	if id := run.Comeback.Destroy; id != 0 {
		all = append(all, notice{title: "🏗 This builds " + run.Env + " again.", text: fmt.Sprintf("Run %d destroyed it.", id)})
	}
	if c := run.Comeback; c.Rollback != 0 {
		title := fmt.Sprintf("⏩ This brings back %s that run %d rolled back.", count(len(c.Commits), "commit"), c.Rollback)
		if len(c.Commits) == 0 {
			title = fmt.Sprintf("⏩ This moves on from the rollback of run %d.", c.Rollback)
		}
		all = append(all, notice{title: title, items: commitLines(c.Commits)})
	}
	return all
}

func commitLines(commits []policy.PendingCommit) []string {
	return each(commits, func(c policy.PendingCommit) string { return policy.Short(c.SHA) + " " + clip(c.Subject, nameLimit) })
}

func rollbackNotices(run *policy.Run, askedBy string) []notice {
	q := run.Request
	first := notice{
		title: fmt.Sprintf("⏪ Rollback to %s (run %d), %s", policy.Short(run.Commit), q.To, askedBy),
		items: commitLines(q.Reversal.Commits),
	}
	if len(first.items) > 0 {
		first.text = "It takes back:"
	}
	if run.Digest == "" {
		return []notice{first}
	}
	limits := notice{title: "A rollback cannot undo", text: "destroyed data, what dropped tasks left on the hosts, or attributes that keep their value."}
	add := func(what string, names []string) {
		if len(names) > 0 {
			limits.items = append(limits.items, what+": "+summary.Few(names, 5))
		}
	}
	add("Destroyed since, so the data does not come back", q.Reversal.Lost)
	if run.Preview != nil {
		add("Dropped, and not undone on the hosts", each(run.Preview.Dropped, func(t policy.Task) string { return t.Name }))
	}
	if run.Plan != nil {
		add("Keeps its value", each(run.Plan.Kept, func(k policy.KeptValue) string { return k.Address + "." + k.Attribute }))
	}
	return []notice{first, limits}
}

func unlockNotices(run *policy.Run, askedBy string, now time.Time) []notice {
	found := run.Request.Recovery
	all := []notice{{title: "🔓 Unlock, " + askedBy}}
	if run.State == policy.Unneeded {
		all[0].text = "The state is not locked, and there is no errored.tfstate to push."
	}
	if !run.State.Open() {
		now = run.EndedAt
	}
	if found.Lock.ID != "" {
		all = append(all, notice{title: "Releases this lock, and no other.", items: lockLines(found.Lock, now),
			text: "Make sure that its holder has stopped: two writers can corrupt the state."})
	}
	if state := found.State; state.Hash != "" {
		version := func(v policy.StateVersion) string {
			return fmt.Sprintf("serial %d, %s", v.Serial, count(v.Resources, "resource"))
		}
		all = append(all, notice{title: fmt.Sprintf("Pushes the errored.tfstate of run %d.", found.From),
			items: []string{"The file: " + version(state.File), "The backend's state, which it replaces: " + version(state.Stored)}})
	}
	if found.Unpushed != "" {
		all = append(all, notice{title: fmt.Sprintf("⚠️ The errored.tfstate of run %d is not pushed:", found.From),
			text: fmt.Sprintf("%s. plangate show %d --errored-state prints it.", found.Unpushed, found.From)})
	}
	return all
}

func lockLines(lock policy.StateLock, now time.Time) []string {
	holder := "not given"
	if lock.Who != "" {
		holder = clip(lock.Who, nameLimit)
	}
	if lock.Operation != "" {
		holder += " (" + clip(lock.Operation, nameLimit) + ")"
	}
	held := "not given"
	if !lock.Created.IsZero() {
		held = lockAge(now.Sub(lock.Created)) + ", since " + lock.Created.UTC().Format(utc)
	}
	return []string{"ID: " + lock.ID, "Holder: " + holder, "Age: " + held}
}

// lockAge counts minutes, since a young lock is likely to be alive.
func lockAge(d time.Duration) string {
	if d >= time.Hour {
		return age(d)
	}
	return count(max(int(d.Minutes()), 0), "minute")
}

// unlockExtent says what became of an unlock that had begun.
func unlockExtent(run *policy.Run) string {
	if run.Result.Terraform != policy.Fully {
		return "No resource was changed."
	}
	var done []string
	if id := run.Request.Recovery.Lock.ID; id != "" {
		done = append(done, "The lock "+id+" was released.")
	}
	if run.Request.Recovery.State.Hash != "" {
		done = append(done, "The errored.tfstate was pushed.")
	}
	return strings.Join(done, " ")
}
