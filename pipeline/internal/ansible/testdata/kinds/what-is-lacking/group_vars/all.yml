out: "{{ lookup('env', 'CASE_DIR') }}"
