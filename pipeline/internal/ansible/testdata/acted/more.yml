- name: In an include
  ansible.builtin.raw: "true"
