# An assert stops the preview even if only check mode is the cause.
- hosts: web
  gather_facts: false
  serial: 1
  tasks:
    - name: Write
      copy: {content: "x\n", dest: "{{ out }}/conf"}
      notify: Restart
    - name: Probe
      command: echo ready
      register: probe
    - include_tasks: guarded.yml
    - name: Grant sudo
      copy: {content: "x\n", dest: "{{ out }}/sudoers"}
    - wait_for: {timeout: 1}
    - {name: Left out by tags, command: "true", tags: [slow]}
    - {name: For another host, command: "true", when: inventory_hostname == "db1"}
  handlers:
    - {name: Restart, service: {name: app, state: restarted}}
    - {name: Never notified, command: "true"}

- hosts: web
  gather_facts: false
  tasks:
    - {name: Later play, command: "true"}
