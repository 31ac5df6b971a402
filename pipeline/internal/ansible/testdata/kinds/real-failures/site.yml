# The real run would meet each of these failures too, although earlier tasks have changes to make.
- hosts: web
  gather_facts: false
  tasks:
    - name: Write
      copy: {content: "x\n", dest: "{{ out }}/conf"}
    - name: Folder
      file: {path: "{{ out }}/folder", state: directory}
    - name: Group
      group: {name: no-such-group}
      when: inventory_hostname == "web7"
    - name: Known host
      known_hosts: {path: "{{ out }}/hosts", name: db1, key: db1 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA}
      when: inventory_hostname == "web1"
    - name: Probe
      command: echo 1
      register: probe
    - name: Missing file
      lineinfile: {path: "{{ out }}/other", line: x}
      when: inventory_hostname == "web1"
    - name: Missing file in a new folder
      lineinfile: {path: "{{ out }}/folder/other", line: x}
      when: inventory_hostname == "web2"
    - name: Undefined variable
      copy: {content: "{{ probe.stdout }} {{ nowhere }}", dest: "{{ out }}/conf"}
      when: inventory_hostname == "web3"
    - name: Missing template
      template: {src: nowhere.j2, dest: "{{ out }}/conf"}
      when: inventory_hostname == "web4"
    - name: Bad argument
      lineinfile: {path: "{{ out }}/conf", lien: x}
      when: inventory_hostname == "web5"
    - name: Bad choice
      file: {path: "{{ out }}/conf", state: sideways}
      when: inventory_hostname == "web6"
    - name: Unknown service
      service: {name: no-such-service, state: started}
      when: inventory_hostname == "web7"
    - name: Unknown account
      getent: {database: passwd, key: no-such-user}
      when: inventory_hostname == "web8"
