# Create the app from this at https://api.slack.com/apps. It is for Socket Mode; docs/setup.md says what HTTP mode changes.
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
      description: Status, plans, drift checks and freezes
      usage_hint: status | plan ENV | drift ENV | history ENV | freeze ENV REASON | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write
      - commands
      - files:write
      - users:read
      # To find a card again after a crash, in public and in private channels. Without them it may be posted twice.
      - channels:history
      - groups:history
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_home_opened
