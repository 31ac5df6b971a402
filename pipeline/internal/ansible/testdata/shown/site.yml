# Everything that changes here is in one of the preview's lists.
- hosts: web
  gather_facts: false
  vars: {password: CANARY, service: app}
  tasks:
    - name: Write {{ password }}
      copy: {content: "{{ item }}", dest: "{{ out }}/a"}
      loop: ["{{ password }}"]
    - include_role: {name: app}
    - name: Migrate
      command: echo {{ password }}
      notify: [Restart app, "app : Role handler"]
    - name: Guarded include
      include_tasks: more.yml
      when: not ansible_check_mode
    - name: Forced
      command: "true"
      check_mode: false
    - name: Ignored
      command: {cmd: "true", chdir: "{{ undef(hint='as expected') }}"}
      ignore_errors: true
    - group_by: {key: late}
      when: not ansible_check_mode
  handlers:
    - name: Restart {{ service }}
      command: "true"
      notify: Chained
    - name: Chained
      command: "true"
    - name: Unrelated
      command: "true"

- name: Late hosts
  hosts: late
  gather_facts: false
  tasks:
    - name: On a late host
      debug:
      changed_when: true
