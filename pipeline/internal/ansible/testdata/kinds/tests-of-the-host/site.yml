# A test of the host is in doubt only for what an earlier task would have changed.
- hosts: web
  gather_facts: false
  tasks:
    - name: Write
      copy: {content: "x\n", dest: "{{ out }}/{{ item }}"}
      loop: [new, conf.d/new, overwritten]
    - name: Remove
      file: {path: "{{ out }}/old", state: absent}
    - name: Edit
      lineinfile: {path: "{{ out }}/edited", line: two}
    - {stat: {path: "{{ out }}/new"}, register: new}
    - {stat: {path: "{{ out }}/old"}, register: old}
    - {stat: {path: "{{ out }}/unrelated"}, register: unrelated}
    - {stat: {path: "{{ out }}/conf.d"}, register: folder}
    - {find: {paths: "{{ out }}/conf.d"}, register: found}
    - name: Read
      command: cat {{ out }}/overwritten
      register: read
      check_mode: false
      changed_when: false
    - name: If it is new
      file: {path: "{{ out }}/if-it-is-new", state: touch}
      when: new.stat.exists
    - name: If it is gone
      file: {path: "{{ out }}/if-it-is-gone", state: touch}
      when: not old.stat.exists
    - name: If the unrelated is there
      file: {path: "{{ out }}/if-the-unrelated-is-there", state: touch}
      when: unrelated.stat.exists
    - name: If the folder is there
      file: {path: "{{ out }}/if-the-folder-is-there", state: touch}
      when: folder.stat.exists
    - name: If a new one is found
      file: {path: "{{ out }}/if-a-new-one-is-found", state: touch}
      when: found.matched > 1
    - name: If it reads x
      file: {path: "{{ out }}/if-it-reads-x", state: touch}
      when: read.stdout == 'x'
    - name: Creates what was removed
      command: {cmd: "true", creates: "{{ out }}/old"}
    - name: Removes what was written
      command: {cmd: "true", removes: "{{ out }}/new"}
    - name: Creates what was edited
      command: {cmd: "true", creates: "{{ out }}/edited"}
    - name: Line in what was overwritten
      lineinfile: {path: "{{ out }}/overwritten", line: one}
    - name: Another line in what was edited
      lineinfile: {path: "{{ out }}/edited", line: one}
    - name: Remove what was written
      file: {path: "{{ out }}/conf.d/new", state: absent}
