package scaffold

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// mostPeople keeps the draft short, and to the team of today.
const mostPeople = 5

var (
	noReply    = regexp.MustCompile(`^(?:(\d+)\+)?([a-z0-9][\w-]*)@users\.noreply\.(.+)$`)
	automation = regexp.MustCompile(`^(github-)?actions?$|^(copilot|dependabot|renovate(bot)?)$|[-_]bot$`)
)

// committers returns the logins behind recent commits, the busiest first. Only GitHub's own noreply addresses
// give a login: any other address, or a name, could belong to a stranger's account.
func committers(ctx context.Context, c *clone, host string) []string {
	var logins []string
	commits := map[string]int{}
	loginByID := map[string]string{}
	for _, email := range strings.Fields(strings.ToLower(c.ask(ctx, "log", "--max-count=300", "--no-show-signature", "--format=%aE"))) {
		m := noReply.FindStringSubmatch(email)
		if m == nil || m[3] != host || automation.MatchString(m[2]) {
			continue
		}
		id := m[1]
		login := m[2]
		if newer := loginByID[id]; id != "" && newer != "" {
			login = newer // the account may have been renamed, and its old name taken
		}
		loginByID[id] = login
		commits[login]++
		if commits[login] == 1 {
			logins = append(logins, login)
		}
	}
	slices.SortStableFunc(logins, func(a, b string) int { return commits[b] - commits[a] })
	return logins[:min(len(logins), mostPeople)]
}
