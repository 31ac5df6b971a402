- name: Account
  copy: {content: x, dest: "{{ out }}/account"}
