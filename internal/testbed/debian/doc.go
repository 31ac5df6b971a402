// Package debian boots a fresh Debian host for Ansible to work on, from the disk that scripts/debian-host.sh builds.
//
// The host lives in memory and in namespaces of its own, and its root is an ordinary user of the machine, so it cannot
// change the machine. It has no network but its own loopback, and no systemd: services start from their init scripts.
// It is reached as a cloud's image is, by ssh as a user with sudo.
package debian
