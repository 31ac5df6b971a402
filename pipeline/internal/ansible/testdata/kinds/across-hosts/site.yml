# Doubt passes from host to host, from the controller, and from play to play.
- hosts: web
  gather_facts: false
  strategy: free
  tasks:
    - name: Own probe
      command: echo 2
      register: probe
      when: inventory_hostname == 'web1'
    - name: On the host that probed
      file: {path: "{{ out }}/on-the-host-that-probed", state: touch}
      when: probe.stdout | default('') == '2'
    - name: Write a fact
      copy: {content: "{}", dest: "{{ out }}/app.fact"}

- hosts: web
  fact_path: "{{ out }}"
  gather_subset: ["!all", "!min", local]
  tasks:
    - name: Through a local fact
      file: {path: "{{ out }}/through-a-local-fact", state: touch}
      when: ansible_facts.ansible_local.app is defined
    - name: Through another host
      file: {path: "{{ out }}/through-another-host", state: touch}
      when: hostvars.web1.probe.stdout == '2'
    - name: Build on the controller
      copy: {content: x, dest: "{{ out }}/built"}
      delegate_to: localhost
      run_once: true
    - name: Ship what was built
      copy: {src: "{{ out }}/built", dest: "{{ out }}/shipped"}
    - name: Read what was built
      copy: {content: "{{ lookup('file', out ~ '/built') }}", dest: "{{ out }}/read"}
    - name: If it was built
      file: {path: "{{ out }}/if-it-was-built", state: touch}
      when: (out ~ '/built') is exists
    - block:
        - assert: {that: "hostvars.web1.probe.stdout == '2'"}
        - {name: Rest of a rescued block, file: {path: "{{ out }}/rest", state: touch}}
      rescue:
        - debug:
    - name: Include on a guess
      include_tasks: guess.yml
      when: hostvars.web1.probe.stdout == ''
    - meta: end_play
      when: ansible_check_mode
    - name: Behind the end of the play
      command: touch {{ out }}/forbidden
      check_mode: false

- hosts: web
  gather_facts: false
  tasks:
    - name: In the next play
      file: {path: "{{ out }}/in-the-next-play", state: touch}
      when: true
