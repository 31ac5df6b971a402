- name: Role handler
  debug:
  changed_when: true
