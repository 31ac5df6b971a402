// Package ansiblefile reads the texts that Ansible reads: YAML, INI inventories, ansible.cfg and its own arguments.
// It runs nothing, and does not touch the disk.
package ansiblefile
