# Nothing here can act in the real run, apart from one handler.
- hosts: web
  gather_facts: false
  vars: {feature: false, dry: true}
  roles:
    - {role: audit, check_mode: true}
  tasks:
    - name: Dry block
      check_mode: true
      block:
        - {name: Dry command, command: "true"}
        - {name: Dry copy, copy: {content: x, dest: "{{ out }}/a"}, notify: Really runs}
    - {name: Dry by a variable, copy: {content: x, dest: "{{ out }}/b"}, check_mode: "{{ dry }}"}
    - include_role: {name: audit, apply: {check_mode: true}}
    - {name: Only in a preview, copy: {content: x, dest: "{{ out }}/c"}, when: ansible_check_mode}
    - {name: Guarded and off, command: "true", when: [not ansible_check_mode, feature]}
    - {name: Hidden and off, command: "true", when: feature, no_log: true}
    - {name: Tolerant, file: {path: "{{ out }}", state: directory}, ignore_errors: "{{ ansible_check_mode }}"}
    - {name: Poll, uri: {url: "http://127.0.0.1:1/"}, register: page, until: page.status == 200, retries: 50}
    - {name: Guarded wait, wait_for: {timeout: 1}, when: not ansible_check_mode}
  handlers:
    - {name: Really runs, file: {path: "{{ out }}/handled", state: touch}}

- hosts: web
  gather_facts: false
  check_mode: true
  tasks:
    - {name: In a dry play, copy: {content: x, dest: "{{ out }}/d"}}

- hosts: db
  tasks:
    - {name: Outside the limit, command: "true"}

- hosts: empty
  tags: [slow]
  tasks:
    - {name: Outside the tags, command: "true"}
