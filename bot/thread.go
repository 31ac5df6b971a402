package bot

import (
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const (
	threadItems = 20
	threadQuote = 2900
)

// entry is one thing in a run's thread: a message, or a file.
type entry struct {
	name    string // stays the same for the life of the run
	message message
	once    bool // never edited

	title  string
	sealed storage.File // where the file's text is, unless it is in text
	text   string
}

// thread returns all that a run's thread should hold by now, in order.
func thread(v pipeline.View) []entry {
	run := v.Run
	if run.State == policy.Unneeded {
		return nil
	}
	var before, after []entry
	for i, d := range run.Decisions {
		e := entry{name: fmt.Sprintf("decision-%d", i), message: decision(d), once: true}
		if d.Action == policy.Accept {
			before = append(before, e)
		} else {
			after = append(after, e)
		}
	}
	entries := slices.Concat(before, previewFiles(v), call(v), after)
	if !run.StartedAt.IsZero() {
		entries = append(entries, entry{name: "progress", message: progress(run)})
	}
	if !run.State.Open() && slices.Contains(v.Files, storage.ApplyLog) {
		entries = append(entries, entry{name: "apply.log", title: "Log of the apply", sealed: storage.ApplyLog})
	}
	if run.State == policy.Applied || run.Result.Failure != nil {
		entries = append(entries, entry{name: "result", message: result(v), once: true})
	}
	return entries
}

func previewFiles(v pipeline.View) []entry {
	run := v.Run
	var files []entry
	if run.State == policy.Held && len(run.Range) > 1 {
		files = append(files, entry{name: "commits.txt", title: "The commits of this run", text: Describe(v)})
	}
	if run.State != policy.Planning && slices.Contains(v.Files, storage.PlanText) {
		files = append(files, entry{name: "plan.txt", title: "Terraform's plan", sealed: storage.PlanText})
	}
	if run.Digest != "" {
		files = append(files, entry{name: "preview.txt", title: "The preview in full", text: Describe(v)})
	}
	return files
}

// call notifies those who are needed. The card mentions them too, but Slack tells nobody of an edit.
func call(v pipeline.View) []entry {
	line := needs(v)
	if line == nil {
		return nil
	}
	return []entry{{name: callName(v.Run), message: say(headline(v), func(p *page) { p.line(line...) }), once: true}}
}

func callName(run *policy.Run) string {
	name := "call-" + string(run.State)
	if d, ok := run.Last(policy.Reopen); ok {
		name += fmt.Sprint("-", d.At.UnixMilli())
	}
	return name
}

func say(notification string, draw func(*page)) message {
	return message{Text: notification, Blocks: fit(threadItems, draw)}
}

func decision(d policy.Decision) message {
	if d.Action == policy.Reopen {
		return say("The gate was shut at the apply", func(p *page) {
			p.line(bold("The gate was shut when the apply was to start. "), plain("Nothing was applied, and the approvals no longer count."))
			p.line(plain(d.Reason))
		})
	}
	if d.Action == policy.Released {
		return say("No click is needed", func(p *page) { p.line(plain("Nothing holds this run and " + d.Reason + ", so it goes ahead.")) })
	}
	return say(d.By+" "+deeds[d.Action], func(p *page) {
		p.line(bold(d.By), plain(" "+deeds[d.Action]+"."))
		if d.Reason != "" {
			p.line(plain("Reason: "), styled(d.Reason, threadQuote, nil))
		}
	})
}

func progress(run *policy.Run) message {
	return say("Applying", func(p *page) {
		if !run.State.Open() {
			p.line(plainf("The apply of digest %s ran for %s.", run.Digest[:8], run.EndedAt.Sub(run.StartedAt).Round(time.Second)))
			return
		}
		p.line(plainf("⏳ Applying digest %s…", run.Digest[:8]))
		p.quote(run.Progress, threadQuote)
	})
}

func result(v pipeline.View) message {
	run := v.Run
	return say(headline(v), func(p *page) {
		if run.State == policy.Applied {
			p.line(bold("✅ Applied. "), plain(extents(run)))
		}
		drawFailure(p, run, threadQuote)
		drawAccount(p, run.Result.Account)
		p.line(plain(run.Result.Note))
		// Nobody is called to a run whose preview failed, so its authors would not hear of it.
		if authors := v.Gate.Authors(run); run.Digest == "" && len(authors) > 0 {
			p.line(append([]span{plain("For")}, mentions(authors)...)...)
		}
	})
}

// drawAccount sets what Ansible really changed against what the approver was told.
func drawAccount(p *page, account *policy.Account) {
	if account == nil {
		return
	}
	p.paragraph()
	p.line(plainf("Ansible's changes: %d predicted, %d announced as blind, %d not shown.",
		len(account.Predicted), len(account.Announced), len(account.NotShown)))
	for _, group := range []struct {
		title string
		tasks []policy.Task
	}{
		{"⚠️ Not shown on the card", account.NotShown},
		{"Announced as blind", account.Announced},
		{"Predicted", account.Predicted},
	} {
		if len(group.tasks) > 0 {
			p.line(bold(group.title))
			list(p, group.tasks, " in the log", taskOnHosts)
		}
	}
}
