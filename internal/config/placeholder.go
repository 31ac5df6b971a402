package config

import (
	"fmt"
	"strings"
)

// What `plangate init` writes where a clone cannot tell. Each loads, and none can be real: no GitHub account has
// two underscores in its name, and Slack's ids are not words. A number may follow, to keep people distinct.
const (
	PlaceholderLogin   Login   = "REPLACE_ME_LOGIN"
	PlaceholderSlackID SlackID = "UREPLACEME"
	PlaceholderChannel Channel = "CREPLACEME"
	PlaceholderRepo    Repo    = "REPLACE_ME_OWNER/NAME"
)

// IsPlaceholder reports whether a value is still as `plangate init` wrote it.
func IsPlaceholder[T Login | SlackID | Channel | Repo](value T) bool {
	for _, placeholder := range []T{T(PlaceholderLogin), T(PlaceholderSlackID), T(PlaceholderChannel), T(PlaceholderRepo)} {
		if strings.EqualFold(strings.TrimRight(string(value), "0123456789"), string(placeholder)) {
			return true
		}
	}
	return false
}

// Placeholder is a key that has yet to be filled in.
type Placeholder struct {
	Key  string // such as people[0].slack
	Want string // what belongs there, such as "noor's Slack member id"
}

// Placeholders returns the keys that have yet to be filled in. A login counts once, under people.
func (c *Config) Placeholders() []Placeholder {
	var found []Placeholder
	for i, p := range c.People {
		at := fmt.Sprintf("people[%d]", i)
		whose := string(p.GitHub[0]) + "'s"
		if IsPlaceholder(p.GitHub[0]) {
			found = append(found, Placeholder{at + ".github", "an approver's GitHub login, here and in approvers"})
			whose = "their"
		}
		if IsPlaceholder(p.Slack) {
			found = append(found, Placeholder{at + ".slack", whose + " Slack member id (Copy member ID, in the profile)"})
		}
	}
	found = append(found, c.unfilled("repo", "the repository's owner/name on GitHub", func(e *Environment) bool { return IsPlaceholder(e.Repo) })...)
	return append(found, c.unfilled("channel", `a Slack channel's id, or its "#name" in quotes`, func(e *Environment) bool { return IsPlaceholder(e.Channel) })...)
}

// unfilled names a key that every environment has yet to fill in once, under defaults, where it was written.
func (c *Config) unfilled(key, want string, is func(*Environment) bool) []Placeholder {
	var found []Placeholder
	entries := c.Declared().Entries()
	for _, env := range entries {
		if is(env) {
			found = append(found, Placeholder{"environments." + env.Entry() + "." + key, want})
		}
	}
	if len(found) == len(entries) {
		return []Placeholder{{"defaults." + key, want}}
	}
	return found
}
