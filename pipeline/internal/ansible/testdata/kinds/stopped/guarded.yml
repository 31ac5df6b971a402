- name: Guard
  assert: {that: probe.stdout == "ready"}
- name: Behind the guard
  command: touch {{ out }}/forbidden
  check_mode: false
