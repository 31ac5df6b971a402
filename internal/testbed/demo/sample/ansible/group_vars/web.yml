release: 1

# The servers are folders on this machine.
disk: "{{ lookup('env', 'TF_VAR_datacenter') }}/{{ inventory_hostname }}"
ansible_pipelining: true
ansible_python_interpreter: "{{ ansible_playbook_python }}"

# One that is unplugged is reached by an "ssh" that always fails.
ansible_connection: "{{ 'ssh' if (disk ~ '/unplugged') is file else 'local' }}"
ansible_ssh_executable: sh
ansible_ssh_args: -c 'echo No route to host >&2; exit 255'
