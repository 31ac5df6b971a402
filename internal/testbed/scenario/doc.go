// Package scenario tells stories to the whole bot: real git, Terraform, Ansible and database, with stand-ins for
// Slack and GitHub. Each outcome is checked in the state file and on the host.
package scenario
