- name: Load the variables of this OS
  ansible.builtin.include_vars: "{{ ansible_facts.os_family }}.yml"

- name: Choose the packages
  ansible.builtin.set_fact:
    nginx_packages: "{{ nginx_os_packages }}"
  when: nginx_packages is not defined

- name: Install for this OS
  ansible.builtin.include_tasks: "install-{{ ansible_facts.os_family }}.yml"

- name: Read nginx's version
  ansible.builtin.command: nginx -v
  register: nginx_version
  check_mode: false
  changed_when: false

- name: Note nginx's version
  ansible.builtin.copy:
    dest: /etc/nginx/installed-version
    content: "{{ nginx_version.stderr }}\n"
    mode: "0644"

- name: Allow enough connections
  ansible.builtin.lineinfile:
    path: /etc/nginx/nginx.conf
    regexp: ^\s*worker_connections
    line: "\tworker_connections {{ nginx_worker_connections }};"
  notify: Reload nginx

- name: Disable the default site
  ansible.builtin.file:
    path: /etc/nginx/sites-enabled/default
    state: absent
  when: not nginx_keep_default_site
  notify: Reload nginx

- name: Set up the sites
  ansible.builtin.import_tasks: sites.yml

- name: Run nginx
  ansible.builtin.service:
    name: nginx
    state: "{{ nginx_service_state }}"
    enabled: true
