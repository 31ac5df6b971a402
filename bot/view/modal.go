package view

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/plangate/plangate/policy/summary"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

const (
	// DecisionModal is the callback id of every Modal.
	DecisionModal = "decision"

	nameInput   = "environment"
	reasonInput = "reason"
	modalItems  = 100

	setAside = "It sets aside, for this run: the need for a pull request and for a second person, the hold on new preview-time code, required checks and guardrails, " +
		"the order of environments with their verification and soak, and any freeze. A destroy still has to be allowed, and destroy.never still stands."
)

// Pending travels with a modal, whose submission names no channel and no message.
type Pending struct {
	Click   policy.Click `json:"click"`
	Env     string       `json:"env"`
	Channel string       `json:"channel"`
}

// Modal shows exactly what the click would lift, and asks for the reason.
func Modal(v pipeline.View, click policy.Click, channel string) slack.ModalViewRequest {
	env := v.Run.Env
	blocks := fit(modalItems, func(p *page) {
		switch click.Action {
		case policy.AllowDestroy:
			p.line(bold(fmt.Sprintf("Run %d would destroy %s in %s:", v.Run.ID, count(len(v.Verdict.Blocked), "resource"), env)))
			graveList(p, summary.Destroys(v.Run.Plan, v.Verdict.Blocked))
			drawMovedBlocks(p, v.Verdict.Blocked)
			p.line(plain("This lifts the hold for these, in this run only. It is not an approval: Approve follows."))
			p.block(input(nameInput, "Type the environment's name: "+env, false))
		case policy.Accept:
			for _, hold := range v.Verdict.Holds {
				p.line(bold("These " + hold.Fault + ":"))
				list(p, hold.Commits, inThread, func(c policy.Commit) []span { return append(heldCommit(c), name(": "+c.Subject)) })
				drawHeldCode(p, hold.Code, 40)
			}
			p.line(plainf("Read them first. You accept those that you did not write, and planning then runs their code with the credentials of %s.", env))
		case policy.Identify:
			drawIdentify(p, v)
			return
		case policy.ApproveLater, policy.ApproveAfterFreeze:
			drawLaterDialog(p, v, click.Action)
			return
		case policy.BreakGlass:
			p.line(bold(fmt.Sprintf("🚨 This is announced to the channel, and stays on run %d of %s for good.", v.Run.ID, env)))
			p.line(plain(setAside))
			p.line(plain("It applies nothing by itself: you can then approve this run alone."))
		default:
			p.line(bold(fmt.Sprintf("This lifts, for run %d in %s only:", v.Run.ID, env)))
			list(p, v.Verdict.Waivable(), inThread, func(f policy.Finding) []span { return []span{plain(f.Text)} })
			p.line(plain("It is not an approval: Approve follows."))
		}
		p.block(input(reasonInput, "Reason, for the record", true))
	})
	metadata, _ := json.Marshal(Pending{Click: click, Env: env, Channel: channel}) // plain data
	return slack.ModalViewRequest{
		Type: slack.VTModal, CallbackID: DecisionModal, PrivateMetadata: string(metadata),
		Title: label(labels[click.Action]), Submit: label(labels[click.Action]), Close: label("Back"),
		Blocks: slack.Blocks{BlockSet: blocks},
	}
}

func input(id, prompt string, multiline bool) *slack.InputBlock {
	field := slack.NewPlainTextInputBlockElement(nil, id).WithMultiline(multiline).WithMaxLength(500)
	return slack.NewInputBlock(id, label(prompt), nil, field)
}

// ReadModal returns what was submitted, and what is wrong with it by input. ok is false for a view that is not ours.
func ReadModal(view slack.View) (p Pending, mistakes map[string]string, ok bool) {
	if err := json.Unmarshal([]byte(view.PrivateMetadata), &p); err != nil || view.State == nil {
		return p, nil, false
	}
	p.Click.Reason = view.State.Values[reasonInput][reasonInput].Value
	p.Click.Typed = view.State.Values[nameInput][nameInput].Value
	mistakes = map[string]string{}
	if p.Click.Action.NeedsReason() && strings.TrimSpace(p.Click.Reason) == "" {
		mistakes[reasonInput] = "Give a reason: it is kept with the run."
	}
	if p.Click.Action == policy.AllowDestroy && !policy.Confirms(p.Click.Typed, p.Env) {
		mistakes[nameInput] = fmt.Sprintf("That is not this environment. Type %s to go on.", p.Env)
	}
	return p, mistakes, true
}
