- name: In the role
  file: path={{ disk }}/old state=absent
