derived: "{{ probe.stdout == '2' }}"
