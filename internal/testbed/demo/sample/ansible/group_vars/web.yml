release: 1

# The servers are folders on this machine.
disk: "{{ lookup('env', 'TF_VAR_datacenter') }}/{{ inventory_hostname }}"
ansible_connection: local
ansible_pipelining: true
ansible_python_interpreter: "{{ ansible_playbook_python }}"
