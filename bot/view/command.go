package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/summary"
)

type verb struct{ name, arguments, does string }

var verbs = []verb{
	{"status", "[ENV]", "each environment's settled commit, open run, drift and freeze"},
	{"plan", "ENV", "preview both tools at the branch's head, on a new card; without ENV, open a form"},
	{"plan", "ENV --replace ADDRESS", "also replace a resource"},
	{"plan", "ENV --target ADDRESS", "apply only that first; a card for the remainder follows"},
	{"plan", "ENV --limit HOSTS", "the same for the playbook, as are --tags and --skip-tags"},
	{"rollback", "ENV [RUN]", "go back to the commit applied before, or to that run's"},
	{"unlock", "ENV", "release a dead lock on the state, or push an errored.tfstate"},
	{"destroy", "ENV", "take the whole environment down (admins)"},
	{"catch-up", "ENV", "run the playbook on the hosts that are behind"},
	{"drift", "ENV", "check for drift now"},
	{"history", "ENV", "the newest runs"},
	{"freeze", "ENV REASON", "apply nothing until an admin unfreezes it"},
	{"unfreeze", "ENV", "end a manual freeze (admins)"},
	{"clear", "ENV", "reopen after an interrupted apply, having looked at the state (admins)"},
	{"help", "", "this list"},
}

// unescaped knows only Slack's three entities. HTML has more, and would find one in the host pattern web:&region1.
var unescaped = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")

// ReadCommand understands what was typed, or says what was probably meant. A plan with no Env asks for the form.
func ReadCommand(text string, environments []string) (c policy.Command, err error) {
	text = strings.TrimSpace(unescaped.Replace(text))
	words := strings.Fields(text)
	if len(words) == 0 {
		return policy.Command{Action: "help"}, nil
	}
	i := slices.IndexFunc(verbs, func(v verb) bool { return strings.EqualFold(v.name, words[0]) })
	if i < 0 {
		meant := config.Nearest(words[0], each(verbs, func(v verb) string { return v.name }))
		return c, policy.Refusal(fmt.Sprintf("I don't know %q. Did you mean /plangate %s? /plangate help lists them all.", words[0], meant))
	}
	v := verbs[i]
	arguments := words[1:]
	c.Action = policy.Action(v.name)
	if v.name == "help" || (v.name == "status" || c.Action == policy.AskPlan) && len(arguments) == 0 {
		return c, nil
	}
	if c.Action == policy.AskPlan {
		if c.Request, arguments, err = readOptions(text[len(words[0]):]); err != nil {
			return c, err
		}
	}
	if c.Action == policy.AskRollback && len(arguments) > 1 {
		if run, named := readRun(arguments[1:]); named {
			c.Request.To = run
			arguments = arguments[:1]
		}
	}
	if len(arguments) == 0 || len(arguments) > 1 && c.Action != policy.AskFreeze {
		return c, policy.Refusal(fmt.Sprintf("Write it as /plangate %s %s. The environments are %s.", v.name, v.arguments, summary.Few(environments, 10)))
	}
	typed := arguments[0]
	if !slices.Contains(environments, typed) {
		typed = bare(typed)
	}
	c.Env = meant(typed, environments)
	c.Reason = strings.Join(arguments[1:], " ")
	if !strings.EqualFold(c.Env, typed) {
		return c, policy.Refusal(fmt.Sprintf("There is no environment %q. Did you mean /plangate %s %s?", typed, v.name, c.Env))
	}
	return c, nil
}

// bare takes off what a phone adds to a word, and the formatting of one that was copied from a card.
func bare(word string) string { return strings.Trim(straightQuotes.Replace(word), "`*\"'.,:") }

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

// Help lists the commands.
func Help() Message {
	return say("Help", func(p *page) {
		list(p, verbs, "", func(v verb) []span {
			return []span{code(strings.TrimSpace("/plangate " + v.name + " " + v.arguments)), plain("  " + v.does)}
		})
	})
}
