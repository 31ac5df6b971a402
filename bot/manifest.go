package bot

import (
	"fmt"
	"strings"
)

// scope is a permission of the bot token. Every configuration uses the same ones: none turns a kind of call off,
// and none says whether a channel is private.
type scope struct {
	Name, Use string
	Optional  bool
}

var scopes = []scope{
	{Name: "chat:write", Use: "to post cards and answer clicks"},
	{Name: "commands", Use: "for /plangate"},
	{Name: "files:write", Use: "to put plans and logs in a card's thread"},
	{Name: "users:read", Use: "to see that whoever clicks is a full member"},
	{Name: "channels:history", Use: "to post no card twice after a crash, in a public channel", Optional: true},
	{Name: "groups:history", Use: "to post no card twice after a crash, in a private channel", Optional: true},
	{Name: groupsScope, Use: "for approvers by user group", Optional: true},
}

const manifest = `# The Slack app for plangate in %s, as ` + "`plangate manifest`" + ` prints it.
display_information:
  name: plangate
  description: An approval gate for Terraform and Ansible
features:
  bot_user:
    display_name: plangate
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: false
  slash_commands:
    - command: /plangate
      description: Status, plans, rollbacks, drift checks and freezes
      usage_hint: status | plan ENV | rollback ENV | unlock ENV | destroy ENV | drift ENV | history ENV | freeze ENV REASON | help
      should_escape: false%s
oauth_config:
  scopes:
    bot:%s
settings:
  socket_mode_enabled: %t
  interactivity:
    is_enabled: true%s
  event_subscriptions:%s
    bot_events:
      - app_home_opened
`

// Manifest describes the Slack app in YAML: for HTTP mode if Slack reaches the routes under publicURL,
// and for Socket Mode if that is empty.
func Manifest(publicURL string) string {
	mode := "Socket Mode"
	if publicURL != "" {
		mode = "HTTP mode"
	}
	route := func(key, name string) string {
		if publicURL == "" {
			return ""
		}
		return fmt.Sprintf("\n    %s: %q", key, strings.TrimRight(publicURL, "/")+"/slack/"+name)
	}
	var granted strings.Builder
	for _, s := range scopes {
		if s.Optional {
			s.Use = "optional: " + s.Use
		}
		fmt.Fprintf(&granted, "\n      - %-16s # %s", s.Name, s.Use)
	}
	return fmt.Sprintf(manifest, mode, route("  url", "commands"), &granted, publicURL == "",
		route("request_url", "interactions"), route("request_url", "events"))
}
