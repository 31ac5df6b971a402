- name: Restart memcached
  ansible.builtin.service:
    name: memcached
    state: restarted
