// Package scenario tells stories to the whole bot: real git, Terraform, Ansible and database, with stand-ins for
// Slack and GitHub. Each outcome is checked in the state file and on the host.
//
// Each rule has a story in `make test`. A further story about it that runs Ansible many times calls testtools.Slow.
package scenario
