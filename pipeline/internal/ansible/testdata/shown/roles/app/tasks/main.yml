- name: Role task
  debug:
  changed_when: true
