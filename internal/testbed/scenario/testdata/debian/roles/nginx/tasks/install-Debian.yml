- name: Update the package lists
  ansible.builtin.apt:
    update_cache: true
    cache_valid_time: 3600

- name: Install nginx
  ansible.builtin.apt:
    name: "{{ nginx_packages }}"
    state: present
