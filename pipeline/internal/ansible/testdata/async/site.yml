- hosts: web
  gather_facts: false
  tasks:
    - ping:
    - name: Start
      command: touch {{ out }}/started
      async: 60
      poll: 0
      register: job
    - name: Await
      async_status: {jid: "{{ job.ansible_job_id }}"}
      register: status
      until: status is finished
      retries: 60
      delay: 1
      notify: Announce
    - name: Poll
      command: touch {{ out }}/polled
      async: 60
      poll: 1
  handlers:
    - name: Announce
      copy: {content: x, dest: "{{ out }}/announced"}
