- name: Inside the include
  debug:
  changed_when: true
