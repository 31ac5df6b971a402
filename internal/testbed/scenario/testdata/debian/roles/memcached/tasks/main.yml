- name: Load the variables of this OS
  ansible.builtin.include_vars: "{{ lookup('ansible.builtin.first_found', candidates) }}"
  vars:
    candidates:
      files: ["{{ ansible_facts.distribution }}.yml", "{{ ansible_facts.os_family }}.yml"]
      paths: [vars]

- name: Update the package lists
  ansible.builtin.apt:
    update_cache: true
    cache_valid_time: 3600
  when: ansible_facts.os_family == 'Debian'

- name: Install memcached
  ansible.builtin.package:
    name: memcached
    state: present

- name: Make the log's folder
  ansible.builtin.file:
    path: "{{ memcached_log | dirname }}"
    state: directory
    owner: "{{ memcached_user }}"
    mode: "0750"

- name: Look for the packaged configuration
  ansible.builtin.stat:
    path: "{{ memcached_config }}"
  register: memcached_packaged

- name: Keep the packaged configuration
  ansible.builtin.command:
    cmd: cp {{ memcached_config }} {{ memcached_config }}.packaged
    creates: "{{ memcached_config }}.packaged"
  when: memcached_packaged.stat.exists

- name: Configure memcached
  ansible.builtin.template:
    src: memcached.conf.j2
    dest: "{{ memcached_config }}"
    mode: "0644"
  notify: Restart memcached

- name: Run memcached
  ansible.builtin.service:
    name: memcached
    state: started
    enabled: true

- name: Restart now if need be
  ansible.builtin.meta: flush_handlers

- name: Wait for memcached
  ansible.builtin.wait_for:
    port: "{{ memcached_port }}"
    timeout: 60
