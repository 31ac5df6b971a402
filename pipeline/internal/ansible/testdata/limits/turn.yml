- name: Each turn
  debug:
  changed_when: true
  when: item | bool
