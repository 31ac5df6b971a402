package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/policy"
)

// checkTeams makes sure that each GitHub team can be read, since one that cannot grants nothing.
func (in *inquiry) checkTeams(ctx context.Context) {
	for _, team := range in.config.Teams() {
		if !team.OnGitHub() {
			continue
		}
		var members []policy.Identity
		err := in.ask(ctx, func(ctx context.Context) (err error) {
			members, err = in.client.TeamMembers(ctx, team)
			return err
		})
		switch note := in.About(checkup.People, string(team)); {
		case errors.Is(err, errInquiryEnded):
			return
		case err != nil:
			note.Fail("it grants nothing: %s", in.words(err))
		default:
			note.Members(len(members), in.countPeople(members))
		}
	}
}

func (in *inquiry) countPeople(accounts []policy.Identity) (n int) {
	isMember := func(login config.Login) bool {
		return slices.ContainsFunc(accounts, func(account policy.Identity) bool { return strings.EqualFold(account.Login, string(login)) })
	}
	for _, person := range in.config.People {
		if slices.ContainsFunc(person.GitHub, isMember) {
			n++
		}
	}
	return n
}
