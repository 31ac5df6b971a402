# Each of these changes looks like an ordinary skip, or like none, to check mode.
- hosts: web
  gather_facts: false
  vars:
    safe: "{{ not ansible_check_mode }}"
  tasks:
    - name: Create
      copy: {content: "", dest: "{{ out }}/new"}
    - stat: {path: "{{ out }}/new"}
      register: new
    - name: After a stat
      file: {path: "{{ out }}/a", state: touch}
      when: new.stat.exists

    - name: Guarded through vars
      file: {path: "{{ out }}/b", state: touch}
      when: safe

    - include_tasks: turn.yml
      loop: [true, "{{ new.stat.exists }}"]

    - block:
        - name: False failure
          lineinfile: {path: "{{ out }}/new", line: x}
        - name: Rest of the block
          file: {path: "{{ out }}/c", state: touch}
      rescue:
        - debug:

    # In check mode the template renders to what the file already holds.
    - command: echo new
      register: version
      changed_when: false
    - name: Template that reads a blind spot
      template: {src: version.j2, dest: "{{ playbook_dir }}/version.txt"}

    - name: Stop early
      meta: end_host
      when: ansible_check_mode
    - name: After end_host
      file: {path: "{{ out }}/d", state: touch}
