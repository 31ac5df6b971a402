- name: Check nginx's configuration
  ansible.builtin.command: nginx -t
  changed_when: false
  listen: Reload nginx

- name: Reload the nginx service
  ansible.builtin.service:
    name: nginx
    state: reloaded
  listen: Reload nginx
