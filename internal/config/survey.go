package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Survey is what ReadSecrets would find if it went on past each fault. Secrets holds whatever could be read.
type Survey struct {
	Secrets  *Secrets
	Readings []Reading
}

// Reading is one secret, or one fault.
type Reading struct {
	Env   string // empty for the bot's own
	Name  string // a variable, or the key of a value that is written in the file
	Value Secret
	Err   error
}

// SurveySecrets reads what ReadSecrets does.
func SurveySecrets(c *Config, lookup Lookup, queues ...string) Survey {
	s, own := newSecrets(c, lookup, queues)
	v := Survey{Secrets: s}
	for _, variable := range own {
		if err := variable.read(lookup); err != nil || *variable.into != "" {
			v.Readings = append(v.Readings, Reading{Name: variable.name, Value: *variable.into, Err: err})
		}
	}
	if strings.HasPrefix(string(s.SlackBotToken), "xapp-") && strings.HasPrefix(string(s.SlackAppToken), "xoxb-") {
		v.fault(errors.New("PLANGATE_SLACK_BOT_TOKEN and PLANGATE_SLACK_APP_TOKEN are swapped: give the first the xoxb- token, and the second the xapp- token"))
		s.SlackBotToken, s.SlackAppToken = s.SlackAppToken, s.SlackBotToken
	}
	v.fault(s.check(len(queues) == 0 && c.Slack.Mode == SocketMode && s.SlackAppToken != ""))
	v.fault(s.checkQueues(c, queues))
	for _, name := range c.Names() {
		if env := c.Environments[name]; slices.Contains(s.Queues, string(env.Queue)) {
			v.readTools(env, lookup)
		}
	}
	for _, t := range c.Templates {
		if slices.ContainsFunc(s.Queues, t.Uses) {
			v.readSample(t, lookup)
		}
	}
	return v
}

func (v *Survey) fault(err error) {
	if err != nil {
		v.Readings = append(v.Readings, Reading{Err: err})
	}
}

// readTools leaves the environment out of Secrets.Tools if any of its secrets is at fault.
func (v *Survey) readTools(env *Environment, lookup Lookup) {
	read := func(templates map[string]Secret, maskedWhole bool) {
		for _, key := range slices.Sorted(maps.Keys(templates)) {
			references := reference.FindAllStringSubmatch(string(templates[key]), -1)
			for _, match := range references {
				value, err := lookup.forTools(match[1])
				v.Readings = append(v.Readings, Reading{Env: env.Name, Name: match[1], Value: Secret(value), Err: err})
			}
			if maskedWhole && len(references) == 0 {
				v.Readings = append(v.Readings, Reading{Env: env.Name, Name: key, Value: templates[key]})
			}
		}
	}
	read(env.Secrets, true)
	read(env.Apply.Secrets, true)
	if env.PullRequests.Enabled {
		read(env.PullRequests.Secrets, true)
	}
	if env.Terraform != nil {
		read(env.Terraform.BackendConfig, false)
	}
	tools, err := lookup.toolSecrets(env)
	switch {
	case err == nil:
		v.Secrets.Tools[env.Name] = tools
	case !slices.ContainsFunc(v.Readings, func(r Reading) bool { return r.Env == env.Name && r.Err != nil }):
		v.fault(fmt.Errorf("environments.%s.%w", env.Name, err))
	}
}
