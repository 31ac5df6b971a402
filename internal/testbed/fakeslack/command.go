package fakeslack

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"strings"
)

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Command types "/plangate text" in a channel, and returns once the app has
// acknowledged. As in Slack, the app gets &, < and > as entities, and people
// from other workspaces do not have the command.
func (s *Server) Command(ctx context.Context, userID, channelID, text string) error {
	s.mu.Lock()
	outsider := s.users[userID].team() != TeamID
	err := s.permit("/plangate", "commands")
	s.mu.Unlock()
	if err != nil {
		return fmt.Errorf("the workspace has no /plangate: %w", err)
	}
	if outsider {
		return fmt.Errorf("%s is from another workspace, which has no /plangate", userID)
	}
	if s.channels[channelID] == nil {
		return fmt.Errorf("the workspace has no channel %q", channelID)
	}
	r := responder{userID: userID, channelID: channelID}
	ack, err := s.deliver(ctx, commands, userID, func(u User) any {
		return struct {
			Command     string `json:"command"`
			Text        string `json:"text"`
			AppID       string `json:"api_app_id"`
			TeamID      string `json:"team_id"`
			ChannelID   string `json:"channel_id"`
			ChannelName string `json:"channel_name"`
			UserID      string `json:"user_id"`
			UserName    string `json:"user_name"`
			ResponseURL string `json:"response_url"`
			TriggerID   string `json:"trigger_id"`
			Enterprise  bool   `json:"is_enterprise_install,string"`
		}{
			Command: "/plangate", Text: escaper.Replace(text), AppID: AppID, TeamID: TeamID,
			ChannelID: channelID, ChannelName: s.names[channelID], UserID: u.ID, UserName: u.Name,
			ResponseURL: s.newResponseURL(r), TriggerID: s.newTrigger(u.ID),
		}
	})
	if err != nil || isEmptyAck(ack) {
		return err
	}
	return s.answer(commands, func() error {
		if ack[0] != '{' {
			return s.respond(r, url.Values{"text": {string(ack)}})
		}
		args, err := flatten(bytes.NewReader(ack))
		if err != nil {
			return err
		}
		return s.respond(r, args)
	})
}
