// Command plangate is a Slack approval gate for Terraform and Ansible.
// It holds the flags and the output. The work is done by the packages that it calls.
package main
