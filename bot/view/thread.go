package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const (
	threadItems = 20
	threadQuote = 2900
)

// Entry is one thing in a run's thread: a message, or a file.
type Entry struct {
	Name    string // stays the same for the life of the run
	Message Message
	Once    bool // never edited

	Title  string
	Sealed storage.File // where the file's text is, unless it is in Text
	Text   string
}

// Thread returns all that a run's thread should hold by now, in order.
func Thread(v pipeline.View) []Entry {
	if v.InMerge {
		return inMergeThread(v, ownThread(v))
	}
	return ownThread(v)
}

func decisionName(i int) string { return fmt.Sprintf("decision-%d", i) }

func ownThread(v pipeline.View) []Entry {
	run := v.Run
	if run.TooEarly() && (len(v.Verdict.Awaited()) > 0 || run.ID != v.Gate.Env.LastRun) { // nobody has anything to do
		return actedEntry(run)
	}
	if run.State == policy.Unneeded {
		if len(run.Preview.Reads()) == 0 {
			return actedEntry(run)
		}
		return append(actedEntry(run), previewInFull(v))
	}
	var before, after, afterApply []Entry
	for i, d := range run.Decisions {
		e := Entry{Name: decisionName(i), Message: decision(run, d), Once: true}
		switch d.Action {
		case policy.Accept:
			before = append(before, e)
		case policy.VerifyAgain:
			afterApply = append(afterApply, e)
		default:
			after = append(after, e)
		}
	}
	entries := slices.Concat(before, actedEntry(run), previewFiles(v), call(v), after, lapsedEntry(v), reminderEntry(v))
	if !run.StartedAt.IsZero() {
		entries = append(entries, Entry{Name: "progress", Message: progress(run)})
	}
	if !run.State.Open() && slices.Contains(v.Files, storage.ApplyLog) {
		entries = append(entries, Entry{Name: "apply.log", Title: "Log of the apply", Sealed: storage.ApplyLog})
	}
	if run.State == policy.Applied || run.Result.Failure != nil {
		entries = append(entries, Entry{Name: "result", Message: result(v), Once: true})
	}
	if run.Result.Inspection != nil {
		entries = append(entries, Entry{Name: "aftermath", Message: inspection(run.Result.Inspection)})
	}
	return slices.Concat(entries, afterApply, verificationEntries(v))
}

func previewFiles(v pipeline.View) []Entry {
	run := v.Run
	var files []Entry
	if run.State == policy.Held && len(run.Range) > 1 {
		files = append(files, Entry{Name: "commits.txt", Title: "The commits of this run", Text: Describe(v)})
	}
	if run.State == policy.Held && len(run.Screening.New) > 0 {
		name := fmt.Sprintf("held-code-%d.txt", len(run.Screening.New)) // downloads may add to it
		files = append(files, Entry{Name: name, Title: "The code that would run during the preview", Text: Describe(v)})
	}
	if run.State != policy.Planning && slices.Contains(v.Files, storage.PlanText) {
		files = append(files, Entry{Name: "plan.txt", Title: "Terraform's plan", Sealed: storage.PlanText})
	}
	failed := func(g policy.Guardrail) bool { return g.Outcome != policy.GuardrailPassed }
	passed := len(run.Guardrails) > 0 && !slices.ContainsFunc(run.Guardrails, failed)
	if run.State != policy.Planning && !passed && slices.Contains(v.Files, storage.GuardrailLog) {
		files = append(files, Entry{Name: "guardrails.txt", Title: "What the guardrails said", Sealed: storage.GuardrailLog})
	}
	if run.Digest != "" {
		files = append(files, previewInFull(v))
	}
	return files
}

func previewInFull(v pipeline.View) Entry {
	return Entry{Name: "preview.txt", Title: "The preview in full", Text: Describe(v)}
}

// call notifies those who are needed. The card mentions them too, but Slack tells nobody of an edit.
func call(v pipeline.View) []Entry {
	line := needs(v)
	if line == nil {
		obstacle, _ := v.Verdict.Blocker()
		if v.Run.State != policy.Waiting || !obstacle.NeedsCommit() {
			return nil
		}
		layer := policy.LayerGate
		if obstacle.Topic == policy.TopicGuardrail {
			layer = policy.LayerGuardrail
		}
		return []Entry{{Name: "stop-" + string(obstacle.Topic), Once: true, Message: say(headline(v), func(p *page) {
			p.line(bold(fmt.Sprintf("🛑 Stopped by design (%s). ", layer)), plainf("%s %s.", obstacle.Text, nothingApplied(v.Run)))
			p.line(forAuthors(v)...)
		})}}
	}
	return []Entry{{Name: callName(v.Run), Message: say(headline(v), func(p *page) {
		p.line(line...)
		if authors := forAuthors(v); v.Run.State == policy.Waiting && len(v.Verdict.Unknown) > 0 && authors != nil {
			p.line(append(authors, plain(": please press Identify."))...)
		}
	}), Once: true}}
}

// forAuthors is for what only a new commit can mend. No approver is called to that, so the authors would not hear of it.
func forAuthors(v pipeline.View) []span {
	authors := v.Gate.Authors(v.Run)
	if len(authors) == 0 || v.InMerge {
		return nil
	}
	return append([]span{plain("For")}, mentions(authors)...)
}

// callName names the entry that notifies those who are needed now.
func callName(run *policy.Run) string {
	name := "call-" + string(run.State)
	if run.State == policy.Held { // what it downloads may hold it a second time
		name += strings.TrimPrefix(run.Seen(), run.Commit)
	}
	if d, ok := run.Last(policy.Reopen); ok {
		name += fmt.Sprint("-", d.At.UnixMilli())
	}
	return name
}

func decision(run *policy.Run, d policy.Decision) Message {
	if d.Action == policy.Reopen {
		return say("It needs approving again", func(p *page) {
			p.line(bold("A rule no longer held when the apply was to start. "), plain(nothingApplied(run)+", and the approvals no longer count."))
			p.line(plain(d.Reason))
		})
	}
	if d.Action == policy.Released {
		return say("No click is needed", func(p *page) { p.line(plain("Nothing holds this run and " + d.Reason + ", so it goes ahead.")) })
	}
	if d.ForLater() {
		return approvedForLater(d)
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

func progress(run *policy.Run) Message {
	return say("Applying", func(p *page) {
		if !run.State.Open() {
			p.line(plainf("The apply of digest %s ran for %s.", run.Digest[:8], max(run.EndedAt.Sub(run.StartedAt).Round(time.Second), time.Second)))
			return
		}
		p.line(plainf("⏳ Applying digest %s…", run.Digest[:8]))
		p.quote(run.Progress, threadQuote)
	})
}

func result(v pipeline.View) Message {
	run := v.Run
	return say(headline(v), func(p *page) {
		if run.State == policy.Applied {
			p.line(bold("✅ Applied. "), plain(extents(run)))
		}
		drawFailure(p, run, threadQuote)
		p.line(afterFailure(run)...)
		drawActualChanges(p, run.Result.ActualChanges)
		p.line(plain(run.Result.Note))
		if run.Digest == "" {
			p.line(forAuthors(v)...)
		}
		if e := v.Ended; e != nil { // kept where whoever can rewrite the database cannot
			p.small(fmt.Sprintf("audit head `%d:%.16s`", e.ID, e.Hash))
		}
	})
}
