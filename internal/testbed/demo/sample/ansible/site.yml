- name: Set up the shop
  hosts: web
  gather_facts: false
  tasks:
    # The template needs this, so it runs for real even in a preview.
    - name: Read the OS release
      ansible.builtin.raw: cat {{ disk | quote }}/os-release
      register: os_release
      check_mode: false
      changed_when: false

    - name: Render shop.conf
      ansible.builtin.blockinfile:
        block: "{{ lookup('template', 'shop.conf.j2') }}"
        path: "{{ disk }}/shop.conf"
        marker: "# {mark} shop"
        create: true
        mode: "0644"

    # Check mode cannot tell what a shell command would do: a blind spot.
    - name: Migrate the database
      ansible.builtin.shell:
        cmd: echo {{ release | quote }} > schema-version
        chdir: "{{ disk }}"
      run_once: true
