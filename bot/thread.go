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
	if run.Result.Inspection != nil {
		entries = append(entries, entry{name: "aftermath", message: aftermath(run.Result.Inspection)})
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
	passed := len(run.Guardrails) > 0 && !slices.ContainsFunc(run.Guardrails, func(g policy.Guardrail) bool { return g.Outcome != policy.GuardrailPassed })
	if run.State != policy.Planning && !passed && slices.Contains(v.Files, storage.GuardrailLog) {
		files = append(files, entry{name: "guardrails.txt", title: "What the guardrails said", sealed: storage.GuardrailLog})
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
		obstacle, _ := v.Verdict.Blocker()
		if v.Run.State != policy.Waiting || !slices.Contains([]policy.Topic{policy.TopicGuardrail, policy.TopicCheckFailed, policy.TopicNever}, obstacle.Topic) {
			return nil
		}
		layer := policy.LayerGate
		if obstacle.Topic == policy.TopicGuardrail {
			layer = policy.LayerGuardrail
		}
		return []entry{{name: "stop-" + string(obstacle.Topic), once: true, message: say(headline(v), func(p *page) {
			p.line(bold(fmt.Sprintf("🛑 Stopped by design (%s). ", layer)), plain(obstacle.Text+" Nothing was applied."))
			p.line(forAuthors(v)...)
		})}}
	}
	return []entry{{name: callName(v.Run), message: say(headline(v), func(p *page) {
		p.line(line...)
		if authors := forAuthors(v); v.Run.State == policy.Waiting && len(v.Verdict.Unknown) > 0 && authors != nil {
			p.line(append(authors, plain(": please press Identify."))...)
		}
	}), once: true}}
}

// forAuthors is for what only a new commit can mend. No approver is called to that, so the authors would not hear of it.
func forAuthors(v pipeline.View) []span {
	authors := v.Gate.Authors(v.Run)
	if len(authors) == 0 {
		return nil
	}
	return append([]span{plain("For")}, mentions(authors)...)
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
	if d.Action == policy.Identify {
		return say(d.By+" "+deeds[d.Action], func(p *page) { p.line(bold(d.By), styled(" says that "+d.Reason+".", threadQuote, nil)) })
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
			p.line(plainf("The apply of digest %s ran for %s.", run.Digest[:8], max(run.EndedAt.Sub(run.StartedAt).Round(time.Second), time.Second)))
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
		drawAccount(p, run.Result.ActualChanges)
		p.line(plain(run.Result.Note))
		if run.Digest == "" {
			p.line(forAuthors(v)...)
		}
		if e := v.Ended; e != nil { // kept where whoever can rewrite the database cannot
			p.small(fmt.Sprintf("audit head `%d:%.16s`", e.ID, e.Hash))
		}
	})
}

// drawAccount sets what Ansible really changed against what the approver was told.
func drawAccount(p *page, account *policy.ActualChanges) {
	if account == nil {
		return
	}
	p.paragraph()
	p.line(plain("Ansible's changes: " + tally(account) + "."))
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
