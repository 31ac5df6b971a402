app_old: "{{ app_version == '2' }}"
app_version: "{{ probe.stdout }}"
