- name: Add the groups
  ansible.builtin.group:
    name: "{{ item }}"
  loop: "{{ accounts_groups }}"

- name: Add the users
  ansible.builtin.user:
    name: "{{ item.name }}"
    groups: "{{ item.groups | default(omit) }}"
    shell: "{{ accounts_shell }}"
  loop: "{{ accounts }}"

- name: Make the folders for keys
  ansible.builtin.file:
    path: /home/{{ item.name }}/.ssh
    state: directory
    owner: "{{ item.name }}"
    mode: "0700"
  loop: "{{ accounts }}"

- name: Authorise the keys
  ansible.builtin.lineinfile:
    path: /home/{{ item.0.name }}/.ssh/authorized_keys
    line: "{{ item.1 }}"
    create: true
    owner: "{{ item.0.name }}"
    mode: "0600"
  loop: "{{ accounts | subelements('keys') }}"
  loop_control:
    label: "{{ item.0.name }}"

- name: Grant sudo
  ansible.builtin.template:
    src: sudoers.j2
    dest: /etc/sudoers.d/{{ item.name }}
    mode: "0440"
    validate: visudo -cf %s
  loop: "{{ accounts }}"
  when: item.sudo is defined
