package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
	"github.com/plangate/plangate/storage"
)

// appliedWords is the state of a run that was applied, with what has followed.
func appliedWords(run *policy.Run, verdict policy.Verdict) string {
	words := string(policy.Applied) + map[policy.VerificationOutcome]string{
		policy.VerificationRunning: ", not verified", // another apply has overtaken its checks
		policy.VerificationPassed:  ", verified",
		policy.VerificationFailed:  ", verification failed",
	}[run.Verification.Outcome]
	if verdict.Verifying {
		words = string(policy.Applied) + ", verifying"
	}
	if !verdict.SoaksUntil.IsZero() {
		words += ", soaking"
	}
	return words
}

func drawVerification(p *page, v card) {
	verification := v.Run.Verification
	switch verification.Outcome {
	case policy.VerificationRunning:
		if v.Verdict.Verifying {
			p.line(plain("⏳ Verifying. Any environment that comes after this one waits."))
		}
	case policy.VerificationPassed:
		p.line(plain("✅ " + verification.String()))
	case policy.VerificationFailed:
		drawFailedVerification(p, verification)
		if v.Gate.CanVerifyAgain(v.Run) {
			p.line(bold("Next: "), plain("Verify again, roll back, or merge a fix. Until then, any environment that comes after this one waits."))
		}
	}
	if until := v.Verdict.SoaksUntil; !until.IsZero() {
		p.line(plain("⏳ Soaking. Any environment that comes after this one waits until "), date(until), plain("."))
	}
}

// drawFailedVerification quotes a check's last lines, which is where a script says why it gave up.
func drawFailedVerification(p *page, verification policy.Verification) {
	p.paragraph()
	p.line(bold("❌ " + verification.String()))
	p.quote(verification.Error, 100*(p.most+1))
	passed := func(g policy.Guardrail) bool { return g.Outcome == policy.GuardrailPassed }
	failed := slices.DeleteFunc(slices.Clone(verification.Checks), passed)
	for _, check := range failed[:min(len(failed), p.most)] {
		lines := each(check.Violations[max(len(check.Violations)-3, 0):], policy.Violation.String)
		p.quote(check.Name+": "+check.Error+strings.Join(lines, "\n"), 100*(p.most+1))
	}
}

// verificationEntries are the log and the result of the newest round. Those of earlier rounds stay in the thread.
func verificationEntries(v pipeline.View) (entries []Entry) {
	verification := v.Run.Verification
	if verification.EndedAt.IsZero() {
		return nil
	}
	name := fmt.Sprint("verify-", verification.Round)
	if len(verification.Checks) > 0 && slices.Contains(v.Files, storage.VerifyLog) {
		entries = append(entries, Entry{Name: name + ".log", Title: "Log of the verification", Sealed: storage.VerifyLog})
	}
	return append(entries, Entry{Name: name, Once: true, Message: say(headline(v), func(p *page) {
		if verification.Outcome == policy.VerificationPassed {
			p.line(bold("✅ " + verification.String()))
			return
		}
		drawFailedVerification(p, verification)
		p.line(append([]span{plain("For")}, mentions(v.Gate.Concerned(v.Run))...)...)
	})})
}

func describeVerification(t *transcript, v pipeline.View) {
	verification := v.Run.Verification
	if !verification.EndedAt.IsZero() {
		t.line("\n%s", verification.String())
		t.indented(verification.Error)
	}
	for _, check := range verification.Checks {
		t.sections(summary.Guardrail("Check ", check))
	}
	if until := v.Verdict.SoaksUntil; !until.IsZero() {
		t.line("Soaking until %s.", until.UTC().Format(utc))
	}
}
