- name: Set up the web servers
  hosts: web
  become: true
  vars:
    nginx_sites:
      - {name: shop, port: 8080, greeting: Welcome to the shop}
    memcached_megabytes: 32
    accounts:
      - name: ada
        groups: [operators]
        sudo: "ALL=(ALL) NOPASSWD: ALL"
        keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA ada@laptop]
      - name: bo
        keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBB bo@laptop]
  roles: [nginx, memcached, accounts]
