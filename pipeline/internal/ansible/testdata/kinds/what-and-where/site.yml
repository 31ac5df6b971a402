# Items go by a label or a name, never whole, and a delegated task names the host that it changes.
- hosts: web
  gather_facts: false
  vars:
    users:
      - {name: ann, password: CANARY-1, keys_: [laptop, phone]}
      - {name: ben, password: CANARY-2, keys_: []}
    api_tokens: "{{ ['CANARY', '3'] | join('-') | split }}"
  tasks:
    - name: By name
      copy: {content: "one\n", dest: "{{ out }}/{{ item.name }}"}
      loop: "{{ users }}"
    - name: By label
      copy: {content: x, dest: "{{ out }}/sudoers.d-{{ item.name }}"}
      loop: "{{ users }}"
      loop_control: {label: "for {{ item.name }}"}
    - name: Pairs
      copy: {content: x, dest: "{{ out }}/authorized_keys-{{ item.1 }}"}
      with_subelements: ["{{ users }}", keys_]
    - name: Dictionary
      copy: {content: "{{ item.value }}", dest: "{{ out }}/{{ item.key }}"}
      with_dict: {motd: CANARY-4}
    - name: Hidden
      copy: {content: x, dest: "{{ out }}/hidden"}
      loop: [CANARY-5]
      no_log: true
    - name: Tokens
      copy: {content: "{{ item }}", dest: "{{ out }}/token"}
      loop: "{{ api_tokens }}"
    - include_tasks: {file: account.yml, apply: {no_log: true}}
      loop: [CANARY-6]
      loop_control: {loop_var: who}
    - name: Remove
      file: {path: "{{ out }}/old", state: absent}
      delegate_to: "{{ item }}"
      loop: "{{ groups.db }}"
    - name: Blind on another host
      command: systemctl restart app
      delegate_to: db1
