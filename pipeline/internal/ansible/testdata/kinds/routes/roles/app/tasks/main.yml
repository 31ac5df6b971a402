- name: Through a default
  file: {path: "{{ out }}/default", state: touch}
  when: app_old | bool
