package fakeslack

import (
	"cmp"
	"net/url"
)

func (u User) team() string { return cmp.Or(u.TeamID, TeamID) }

func (s *Server) authTest(url.Values) (any, error) {
	return struct {
		status
		URL    string `json:"url"`
		Team   string `json:"team"`
		TeamID string `json:"team_id"`
		User   string `json:"user"`
		UserID string `json:"user_id"`
		BotID  string `json:"bot_id"`
	}{success, s.url + "/", "Stand-in", TeamID, botName, BotUserID, BotID}, nil
}

// userInfo leaves is_stranger out, as Slack does for an outsider who shares a channel with the app.
func (s *Server) userInfo(args url.Values) (any, error) {
	u, known := s.users[args.Get("user")]
	if !known {
		return nil, refusal("user_not_found")
	}
	type info struct {
		ID              string `json:"id"`
		TeamID          string `json:"team_id"`
		Name            string `json:"name"`
		RealName        string `json:"real_name"`
		Deleted         bool   `json:"deleted"`
		Bot             bool   `json:"is_bot"`
		Restricted      bool   `json:"is_restricted"`
		UltraRestricted bool   `json:"is_ultra_restricted"`
	}
	return struct {
		status
		User info `json:"user"`
	}{success, info{u.ID, u.team(), u.Name, u.Name, u.Deleted, u.Bot, u.Guest || u.SingleChannelGuest, u.SingleChannelGuest}}, nil
}
