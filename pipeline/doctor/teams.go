package doctor

import (
	"context"
	"errors"

	"github.com/plangate/plangate/internal/checkup"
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
		switch note := in.About(checkup.People, ""); {
		case errors.Is(err, errInquiryEnded):
			return
		case err != nil:
			note.Fail("%s grants nothing: %s", team, in.words(err))
		default:
			note.Pass("%s can be read; its members number %d, and those in people count", team, len(members))
		}
	}
}
