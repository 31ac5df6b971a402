# Each failure here comes of check mode alone, and none stops a host.
- hosts: web
  gather_facts: false
  any_errors_fatal: true
  max_fail_percentage: 0
  serial: 1
  tasks:
    - name: Write
      copy: {content: "x\n", dest: "{{ out }}/{{ item }}"}
      loop: [conf, app.service]
      notify: Tune later
    - block:
        - name: Tune
          lineinfile: {path: "{{ out }}/conf", line: "{{ item }}"}
          loop: [a, b]
          register: tuned
          until: tuned is succeeded
          retries: 50
          delay: 5
        - name: Rest of the block
          file: {path: "{{ out }}/rest", state: directory}
      rescue:
        - name: Never rescued
          file: {path: "{{ out }}/rescued", state: directory}
    - slurp: {src: "{{ out }}/conf"}
      register: read
    - name: Copy what was read
      copy: {content: "{{ read.content | b64decode }}", dest: "{{ out }}/copy"}
    - name: Would have run for real
      command: touch {{ out }}/forbidden
      check_mode: false
      changed_when: false
    - name: Still reads
      command: uname
      check_mode: false
      changed_when: false
  handlers:
    - name: Tune later
      replace: {path: "{{ out }}/conf", regexp: x, replace: y}
