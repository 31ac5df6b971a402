- name: Make each site's folder
  ansible.builtin.file:
    path: /var/www/{{ item.name }}
    state: directory
    owner: "{{ nginx_os_user }}"
    mode: "0755"
  loop: "{{ nginx_sites }}"

- name: Write each site's page
  ansible.builtin.copy:
    dest: /var/www/{{ item.name }}/index.html
    content: "{{ item.greeting }}\n"
    mode: "0644"
  loop: "{{ nginx_sites }}"

- name: Configure each site
  ansible.builtin.template:
    src: site.conf.j2
    dest: /etc/nginx/sites-available/{{ item.name }}
    mode: "0644"
  loop: "{{ nginx_sites }}"
  notify: Reload nginx

- name: Enable each site
  ansible.builtin.file:
    src: /etc/nginx/sites-available/{{ item.name }}
    dest: /etc/nginx/sites-enabled/{{ item.name }}
    state: link
  loop: "{{ nginx_sites }}"
  notify: Reload nginx
