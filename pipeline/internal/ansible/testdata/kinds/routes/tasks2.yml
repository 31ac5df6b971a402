- command: "true"
  register: inside
  notify: From the include
