# Each task here has work in the real run only because of one that the preview did not carry out.
# Every host has a folder of its own, with the files `conf` and `old`.
- hosts: web1
  gather_facts: false
  vars: {reloads: false, wanted: false}
  tasks:
    - {name: Notify, command: "true", notify: tidy}
    - {set_fact: {wanted: true}}
    - meta: flush_handlers
    - {stat: {path: "{{ disk }}/old"}, register: old}
    - {name: After a handler removed it, copy: {content: x, dest: "{{ disk }}/a"}, when: not old.stat.exists}
  handlers:
    - {name: Remove, listen: tidy, file: {path: "{{ disk }}/old", state: absent}}
    - {name: Wanted by then, listen: tidy, command: "true", when: wanted}
    - {name: Switched off, listen: tidy, command: "true", when: reloads}
    - {name: For another host, listen: tidy, command: "true", when: inventory_hostname == "db1"}

- hosts: web2
  gather_facts: false
  tasks:
    - {name: Guarded role, include_role: {name: site, public: true}, when: not ansible_check_mode}
    - {name: After a role removed it, copy: {content: "old\n", dest: "{{ disk }}/old"}}
    - {name: By a default of that role, copy: {content: x, dest: "{{ disk }}/a"}, when: site_enabled | default(false)}

- hosts: web3
  gather_facts: false
  tasks:
    - {name: Add a line, lineinfile: {path: "{{ disk }}/conf", line: debug=1}}
    - {name: Take it out, lineinfile: {path: "{{ disk }}/conf", regexp: ^debug=, state: absent}}
    - {name: Generate, copy: {content: "generated: true", dest: "{{ disk }}/vars.yml"}}
    - {name: By a glob, file: {path: "{{ item }}", mode: "0400"}, with_fileglob: "{{ disk }}/*.yml"}
    - {name: By a pipe, copy: {content: x, dest: "{{ disk }}/a"}, when: "'vars' in lookup('pipe', 'ls ' ~ disk)"}
    - include_vars: "{{ disk }}/vars.yml"
    - {name: By generated variables, copy: {content: x, dest: "{{ disk }}/b"}, when: generated | default(false)}
