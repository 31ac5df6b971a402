# The ways by which a blind result reaches a later task.
- hosts: web
  gather_facts: false
  vars:
    settings: {version: "{{ probe.stdout }}", port: 80}
    pointer: probe
  pre_tasks:
    - name: Probe
      command: echo 2
      register: probe
      changed_when: false
  roles: [app]
  tasks:
    - set_fact: {copied: "{{ probe.stdout }}", constant: 1}
    - include_vars: "version{{ probe.stdout }}.yml"
    - include_vars: derived.yml
    - name: Through a fact
      file: {path: "{{ out }}/through-a-fact", state: touch}
      when: copied == '2'
    - name: Beside that fact
      file: {path: "{{ out }}/beside-that-fact", state: touch}
      when: constant | int == 1
    - name: Through a key
      file: {path: "{{ out }}/through-a-key", state: touch}
      when: settings.version == '2'
    - name: Beside that key
      file: {path: "{{ out }}/beside-that-key", state: touch}
      when: settings.port == 80
    - name: Through a file that was not loaded
      file: {path: "{{ out }}/through-a-file-that-was-not-loaded", state: touch}
      when: feature | default(false)
    - name: Through a loaded file
      file: {path: "{{ out }}/through-a-loaded-file", state: touch}
      when: derived | bool
    - name: Through hostvars
      file: {path: "{{ out }}/through-hostvars", state: touch}
      when: hostvars[inventory_hostname]['probe'].stdout == '2'
    - name: Through a lookup
      file: {path: "{{ out }}/through-a-lookup", state: touch}
      when: lookup('vars', pointer).stdout == '2'
    - name: Surely skipped
      file: {path: "{{ out }}/surely-skipped", state: touch}
      when: probe.stdout == '2' and settings.port == 81
    - name: Through a nested template
      template: {src: outer.j2, dest: "{{ out }}/same"}
      notify: Reload
    - name: Through a template lookup
      copy: {content: "{{ lookup('template', 'inner.j2') }}", dest: "{{ out }}/looked-up"}
    - name: Through changed_when
      file: {path: "{{ out }}", state: directory}
      changed_when: probe.stdout == '2'
    - name: Through an attribute that is missing
      copy: {content: "{{ probe.stdout_lines[0] }}", dest: "{{ out }}/line"}
    - name: Through the name of an include
      include_tasks: "tasks{{ probe.stdout }}.yml"
    - name: Through an include that was not loaded
      file: {path: "{{ out }}/through-an-include-that-was-not-loaded", state: touch}
      when: inside is defined
    - name: Predicted command
      shell: echo new | tee {{ out }}/made
      args: {creates: "{{ out }}/made"}
      register: made
      changed_when: "'new' in made.stdout"
      notify: After the output
    - name: Plainly predicted command
      command: touch {{ out }}/plain
      args: {creates: "{{ out }}/plain"}
      register: plain
    - name: After a predicted change
      file: {path: "{{ out }}/after-a-predicted-change", state: touch}
      when: plain is changed
    - block:
        - {name: May fail, command: "false"}
      rescue:
        - {name: Rescue, file: {path: "{{ out }}/rescue", state: touch}}
    - meta: flush_handlers
    - name: Through a handler
      file: {path: "{{ out }}/through-a-handler", state: touch}
      when: reloaded is defined
    - meta: end_host
      when: probe.stdout == ''
    - name: Behind the end
      file: {path: "{{ out }}/behind-the-end", state: touch}
      when: true
    - name: Surely skipped behind the end
      file: {path: "{{ out }}/surely-skipped-behind-the-end", state: touch}
      when: false
  handlers:
    - {name: Reload, file: {path: "{{ out }}/reloaded", state: touch}, register: reloaded}
    - {name: After the output, file: {path: "{{ out }}/after", state: touch}}
    - {name: From the include, file: {path: "{{ out }}/included", state: touch}}
