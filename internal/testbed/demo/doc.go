// Package demo shows the whole product on one machine: the real bot, Terraform and Ansible,
// between the stand-ins for Slack and GitHub.
// It writes only in a temporary folder, and listens only on loopback.
package demo
