package bench

import (
	"fmt"
	"strings"
)

// environment is a Terraform root in the folder of that name. Append lines to add keys.
func environment(name string) string {
	return fmt.Sprintf("  %s:\n    approvers: [mika, noor]\n    terraform: {dir: %[1]s}\n", name)
}

// withPlaybook adds the playbook, whose hosts keep their files in $WORLD/hosts.
const withPlaybook = `    ansible: {dir: ansible, inventory: hosts.ini, recheck: false}
    env: {FILES: $WORLD/hosts/bot}
`

func backend(env string) string {
	return fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = \"$WORLD/%s.tfstate\"\n  }\n}\n", env)
}

func resources(count, release int) string {
	return fmt.Sprintf(`resource "terraform_data" "node" {
  count = %d
  input = "node ${count.index} of release %d"
}
`, count, release)
}

// provisioned has one more resource at each release, so that each apply runs the command once and destroys nothing.
func provisioned(release int, command string) string {
	return fmt.Sprintf(`resource "terraform_data" "job" {
  count = %d
  provisioner "local-exec" {
    command = %q
  }
}
`, release, command)
}

const threeHosts = `[web]
web[1:3]

[web:vars]
ansible_connection=local
ansible_pipelining=true
ansible_python_interpreter={{ ansible_playbook_python }}
`

// playbook has tasks that each set a line in a file of the host's, and then light ones, which start no module there.
func playbook(tasks, light, release int) string {
	var text strings.Builder
	text.WriteString("- hosts: web\n  gather_facts: false\n  tasks:\n")
	for i := range tasks {
		fmt.Fprintf(&text, `    - name: Set option %d
      ansible.builtin.lineinfile:
        path: "{{ lookup('env', 'FILES') }}-{{ inventory_hostname }}.conf"
        regexp: ^option%[1]d=
        line: option%[1]d=release %d
        create: true
        mode: "0644"
`, i+1, release)
	}
	for i := range light {
		fmt.Fprintf(&text, "    - {name: Work out value %d, ansible.builtin.set_fact: {value%[1]d: \"{{ inventory_hostname }}\"}}\n", i+1)
	}
	return text.String()
}
