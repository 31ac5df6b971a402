- name: In a role
  ansible.builtin.raw: "true"
