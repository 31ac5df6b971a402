- hosts: web
  gather_facts: false
  vars: {loud: false}
  roles: [app]
  tasks:
    - {name: Delete, file: {path: "{{ out }}/old", state: absent}, changed_when: false}
    - {name: By a list, copy: {content: v2, dest: "{{ out }}/list"}, changed_when: [true, loud], no_log: true}
    - name: One item
      lineinfile: {path: "{{ out }}/kept", line: "{{ item }}"}
      loop: [v1, v2]
      register: edit
      changed_when: edit is failed
    - {name: Silent command, command: "touch {{ out }}/made", args: {creates: "{{ out }}/made"}, changed_when: false, no_log: true}
    - {name: First touch, file: {path: "{{ out }}/new", state: touch}, changed_when: false}
    - {name: Routine touch, file: {path: "{{ out }}/kept", state: touch}, changed_when: false}
    - {name: Notify, debug: {}, changed_when: true, notify: Handler}

    - {name: Already so, file: {path: "{{ out }}/never", state: absent}, changed_when: false}
    - {name: Look, stat: {path: "{{ out }}"}, changed_when: false}
    - {name: Group, group_by: {key: all_of_them}, changed_when: false}
    - {name: Ask, raw: "true", changed_when: false}
    - check_mode: true
      block:
        - {name: Only ever checks, file: {path: "{{ out }}/kept", state: absent}, changed_when: false}
  handlers:
    - {name: Handler, file: {path: "{{ out }}/handled", state: directory}, changed_when: false}
