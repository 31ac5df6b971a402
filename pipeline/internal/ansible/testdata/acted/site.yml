- hosts: web1
  gather_facts: false
  roles:
    - {role: forced, check_mode: false}
  tasks:
    - name: Include
      ansible.builtin.include_tasks: {file: more.yml, apply: {check_mode: false}}
    - name: Predicted only
      ansible.builtin.lineinfile: {path: "{{ out }}/never", line: x, create: true}
    - check_mode: false
      block:
        - name: Read
          ansible.builtin.raw: "true"
          changed_when: false
        - name: Probe
          ansible.builtin.raw: "false"
          changed_when: false
          ignore_errors: true
        - name: Quiet write
          ansible.builtin.lineinfile: {path: "{{ out }}/quiet", line: "{{ item }}"}
          loop: [old, CANARY, old]
          changed_when: false
          no_log: true
        - name: Changed and failed
          ansible.builtin.raw: "false"
          ignore_errors: true
        - name: Delegated
          ansible.builtin.raw: "true"
          delegate_to: "{{ groups.web | last }}"
          notify: Handler
        - name: On the controller
          ansible.builtin.debug: {msg: x}
          changed_when: true
  handlers:
    - name: Handler
      ansible.builtin.raw: "true"
      check_mode: false

- hosts: web
  gather_facts: false
  check_mode: false
  tasks:
    - name: On one host
      ansible.builtin.raw: "true"
      changed_when: inventory_hostname == "web2"

- hosts: web1
  gather_facts: false
  tasks:
    - name: Fails
      ansible.builtin.copy: {src: no-such-file, dest: "{{ out }}/copy"}
      check_mode: false
