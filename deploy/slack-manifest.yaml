# The Slack app for plangate in Socket Mode, as `plangate manifest` prints it.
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
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write       # to post cards and answer clicks
      - commands         # for /plangate
      - files:write      # to put plans and logs in a card's thread
      - users:read       # to see that whoever clicks is a full member
      - channels:history # optional: to post no card twice after a crash, in a public channel
      - groups:history   # optional: to post no card twice after a crash, in a private channel
      - usergroups:read  # optional: for approvers by user group
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_home_opened
