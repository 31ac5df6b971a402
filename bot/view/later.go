package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

const timeInput = "time"

// laterButtons returns the ways in which the run can be approved for later.
func laterButtons(v pipeline.View) (buttons []slack.BlockElement) {
	for _, action := range []policy.Action{policy.ApproveAfterFreeze, policy.ApproveLater} {
		if v.Run.State == policy.Waiting && v.Gate.CanApproveLater(v.Run, v.Verdict, action) == nil {
			buttons = append(buttons, runButton(action, v.Run))
		}
	}
	return buttons
}

// timeOf completes "It applies".
func timeOf(a policy.Appointment) []span {
	switch {
	case !a.AfterFreeze:
		return []span{date(a.At)}
	case a.At.IsZero():
		return []span{plain(a.String())}
	default:
		return []span{plain(a.String() + ", "), date(a.At)}
	}
}

func drawAppointment(p *page, v card) {
	a := v.Verdict.Appointment
	if a == nil {
		return
	}
	line := slices.Concat([]span{bold("🕒 Approved for later: ")}, timeOf(*a))
	if a.Complete {
		p.line(append(line, plain(". Every rule is checked again then, and a newer commit cancels it."))...)
	} else {
		p.line(append(line, plain(". It applies then if it has its other approvals."))...)
	}
}

// drawLaterDialog says what is being approved, since nobody will be watching when it applies.
func drawLaterDialog(p *page, v pipeline.View, action policy.Action) {
	run := v.Run
	p.line(bold(fmt.Sprintf("Run %d of %s.", run.ID, run.Env)), plain(totals(v)))
	for _, draw := range []section{drawRequest, drawActed, drawRisks, drawDestroys, drawMoreRisks, drawWaived} {
		draw(p, card{View: v})
	}
	drawRows(p, "Risky tasks", summary.RiskyTasks(run.Preview))
	p.paragraph()
	if a := v.Verdict.Appointment; a != nil {
		p.line(slices.Concat([]span{plain("It has an approval for later already: ")}, timeOf(*a),
			[]span{plain(". It applies as soon as enough approvals have come due, and your new time replaces your old one.")})...)
	}
	if freeze, frozen := v.Gate.Freeze(); frozen {
		p.line(plain("🧊 " + freeze.String()))
	}
	p.line(plain("Every rule is checked again then, and if one does not hold, the approval lapses. "+
		"A newer commit cancels it, and so does the card's expiry: "), date(run.ExpiresAt), plain("."))
	if action != policy.ApproveLater {
		return
	}
	picker := slack.NewDateTimePickerBlockElement(timeInput)
	if a := v.Verdict.Appointment; a != nil && a.At.After(v.Gate.Now) {
		picker.InitialDateTime = a.At.Unix()
	}
	p.block(slack.NewInputBlock(timeInput, label("When to apply it"), nil, picker))
}

// ReadTime returns the time that was picked, and what is wrong with it by input.
func ReadTime(v pipeline.View, state *slack.ViewState) (at time.Time, mistakes map[string]string) {
	at = time.Unix(state.Values[timeInput][timeInput].SelectedDateTime, 0).UTC()
	if err := v.Gate.CheckTime(v.Run, policy.Click{Action: policy.ApproveLater, ApplyAt: at}); err != nil {
		mistakes = map[string]string{timeInput: clip(printable(err.Error(), ' '), lineLimit)}
	}
	return at, mistakes
}

func approvedForLater(d policy.Decision) Message {
	return say(d.By+" approved it for later", func(p *page) {
		at := policy.Appointment{At: d.ApplyAt, AfterFreeze: d.AfterFreeze}
		p.line(slices.Concat([]span{bold(d.By), plain(" approved it for later: ")}, timeOf(at), []span{plain(".")})...)
	})
}

// lapsedEntry notifies those who believe that the run is going to apply.
func lapsedEntry(v pipeline.View) []Entry {
	lapsed := v.Run.Lapsed()
	if len(lapsed) == 0 {
		return nil
	}
	name := fmt.Sprint("lapsed-", lapsed[len(lapsed)-1].At.UnixMilli())
	return []Entry{{Name: name, Once: true, Message: say(v.Run.Env+" · an approval for later is cancelled", func(p *page) {
		var line []span
		for _, d := range lapsed {
			line = append(line, mention(d.Slack), plain(" "))
		}
		p.line(append(line, bold("Your approval for later is cancelled. "), plain(whyLapsed(v.Run)))...)
	})}}
}

func whyLapsed(run *policy.Run) string {
	d, _ := run.Last(policy.Reopen, policy.Discard, policy.Cancel)
	switch {
	case run.State.Open():
		return d.Reason
	case run.State == policy.Discarded:
		return d.By + " " + deeds[d.Action] + "."
	case run.State == policy.Superseded:
		return run.Result.Note
	default:
		return "The run is " + string(run.State) + "."
	}
}

// drawLapsed is for the card of a run that has ended.
func drawLapsed(p *page, v card) {
	if lapsed := v.Run.Lapsed(); len(lapsed) > 0 {
		p.line(plainf("The approval for later by %s is cancelled.", summary.Few(each(lapsed, func(d policy.Decision) string { return d.By }), 3)))
	}
}
