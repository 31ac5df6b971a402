# An earlier task is blamed only for what it could bring.
- hosts: web
  gather_facts: false
  tasks:
    - name: Add a group
      group: {name: no-such-group}
    - {stat: {path: "{{ out }}/unrelated"}, register: unrelated}
    - name: If the unrelated is there
      file: {path: "{{ out }}/a", state: touch}
      when: unrelated.stat.exists
    - name: Install
      command: make install
      register: installed
    - name: Needs a driver
      database: {name: shop}
    - name: Only validated by a blind spot
      template: {src: app.j2, dest: "{{ out }}/app", validate: "{{ installed.stdout }} %s"}
    - name: Remove what was installed
      file: {path: "{{ item }}", state: absent}
      loop: "{{ installed.stdout_lines }}"
    - name: Still predicted
      template: {src: app.j2, dest: "{{ out }}/other"}
