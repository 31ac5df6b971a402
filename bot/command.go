package bot

import (
	"context"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

type verb struct{ name, arguments, does string }

var verbs = []verb{
	{"status", "[ENV]", "each environment's settled commit, open run, drift and freeze"},
	{"plan", "ENV", "preview both tools at the branch's head, on a new card"},
	{"drift", "ENV", "check for drift now"},
	{"history", "ENV", "the newest runs"},
	{"freeze", "ENV REASON", "apply nothing until an admin unfreezes it"},
	{"unfreeze", "ENV", "end a manual freeze (admins)"},
	{"clear", "ENV", "reopen after an interrupted apply, having looked at the state (admins)"},
	{"help", "", "this list"},
}

// readCommand understands what was typed, or says what was probably meant.
func readCommand(text string, environments []string) (c policy.Command, err error) {
	words := strings.Fields(html.UnescapeString(text))
	if len(words) == 0 {
		return policy.Command{Action: "help"}, nil
	}
	i := slices.IndexFunc(verbs, func(v verb) bool { return strings.EqualFold(v.name, words[0]) })
	if i < 0 {
		var names []string
		for _, v := range verbs {
			names = append(names, v.name)
		}
		return c, policy.Refusal(fmt.Sprintf("I don't know %q. Did you mean /plangate %s? /plangate help lists them all.", words[0], config.Nearest(words[0], names)))
	}
	v, arguments := verbs[i], words[1:]
	c.Action = policy.Action(v.name)
	if v.name == "help" || v.name == "status" && len(arguments) == 0 {
		return c, nil
	}
	if len(arguments) == 0 || len(arguments) > 1 && c.Action != policy.AskFreeze {
		return c, policy.Refusal(fmt.Sprintf("Write it as /plangate %s %s. The environments are %s.", v.name, v.arguments, few(environments, 10)))
	}
	// A name copied from a card brings its formatting along, and a phone adds a capital.
	typed := strings.Trim(arguments[0], "`*")
	if c.Env, c.Reason = meant(typed, environments), strings.Join(arguments[1:], " "); !strings.EqualFold(c.Env, typed) {
		return c, policy.Refusal(fmt.Sprintf("There is no environment %q. Did you mean /plangate %s %s?", typed, v.name, c.Env))
	}
	return c, nil
}

// meant prefers the very spelling, as two environments may differ in case alone.
func meant(typed string, environments []string) string {
	if slices.Contains(environments, typed) {
		return typed
	}
	if i := slices.IndexFunc(environments, func(env string) bool { return strings.EqualFold(env, typed) }); i >= 0 {
		return environments[i]
	}
	return config.Nearest(typed, environments)
}

// command is the one handler of /plangate behind both transports. Like a click, what changes anything is stored first.
func (b *Bot) command(ctx context.Context, in slack.SlashCommand) error {
	if in.UserID == "" {
		return errMalformed
	}
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	asker := policy.Requester{Slack: in.UserID, Team: in.TeamID, Channel: in.ChannelID, ReplyTo: in.ResponseURL}
	c, misread := readCommand(in.Text, b.node.Pipeline().Config.Names())
	if misread == nil && !slices.Contains([]policy.Action{"help", "status", "history"}, c.Action) {
		return b.node.Pipeline().Command(ctx, storage.CommandJob{Command: c, Requester: asker})
	}
	b.errand(ctx, "answer a command", func(ctx context.Context) error {
		// Even a suggestion names an environment, which is not for guests.
		err := errors.Join(b.node.Pipeline().VerifyMember(ctx, asker), misread)
		if refusal, refused := errors.AsType[policy.Refusal](err); refused {
			return b.Answer(ctx, storage.AnswerJob{To: asker, Text: string(refusal)})
		}
		m, err := b.lookUp(ctx, c)
		if err != nil {
			return err
		}
		return b.whisper(ctx, asker, m)
	})
	return nil
}

func (b *Bot) lookUp(ctx context.Context, c policy.Command) (message, error) {
	switch c.Action {
	case "status":
		statuses, links, err := b.statuses(ctx)
		if c.Env != "" {
			statuses = slices.DeleteFunc(statuses, func(s pipeline.Status) bool { return s.Gate.Env.Name != c.Env })
		}
		return overview(statuses, links), err
	case "history":
		runs, err := b.store.History(ctx, c.Env, historyItems)
		if err != nil {
			return message{}, err
		}
		var ids []int64
		for _, run := range runs {
			ids = append(ids, run.ID)
		}
		links, err := b.links(ctx, ids)
		return history(c.Env, runs, links), err
	default:
		return say("Help", func(p *page) {
			list(p, verbs, "", func(v verb) []span {
				return []span{code(strings.TrimSpace("/plangate " + v.name + " " + v.arguments)), plain("  " + v.does)}
			})
		}), nil
	}
}
