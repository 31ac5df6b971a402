package previewcode

import (
	"testing"
)

const mainTasks = "roles/web/tasks/main.yml"

func TestNewAnsibleCode(t *testing.T) {
	task := func(code, held string) edit { return edit{mainTasks, "", code, held} }
	variables := func(code, held string) edit { return edit{"group_vars/all.yml", "", code, held} }
	const here, there, other = mainTasks + ":1", "group_vars/all.yml:1", "roles/web/tasks/other.yml:1"
	edits := map[string]edit{
		"JSON":             task("[{\n\t\"command\": \"id\", \"check\\u005fmode\": false}]", here),
		"a merge":          task("- ping:\n  vars: {a: &a {check_mode: no}}\n- <<: *a\n  command: id", mainTasks+":3"),
		"a repeated key":   task("- {command: id, check_mode: true, check_mode: false}", here),
		"an odd line end":  task("- command: id # a\u2028  check_mode: no", here),
		"UTF-16":           task("\xff\xfe"+"[\x00c\x00h\x00e\x00c\x00k\x00_\x00m\x00o\x00d\x00e\x00:\x00 \x000\x00]\x00", here),
		"a block":          task("- check_mode: no\n  block:\n  - command: id\n  - {command: id, check_mode: yes}", here+" "+mainTasks+":3"),
		"an import":        task("- {import_tasks: other.yml, check_mode: no}", here+" "+other),
		"apply":            task("- include_tasks: {file: '{{ unknown }}.yml', apply: {check_mode: no}}", here+" "+other),
		"tasks_from":       task("- include_role: {name: web, tasks_from: other, apply: {check_mode: no}}", here+" "+other),
		"a handler":        {"roles/web/handlers/main.yml", "", "- {command: id, check_mode: no}", "roles/web/handlers/main.yml:1"},
		"a role's entry":   {"site.yml", "[web]", "[{role: web, check_mode: no}]", here + " site.yml:2"},
		"a play":           {"site.yml", "[web]", "[web]\n  check_mode: no", here + " site.yml:3"},
		"a role in use":    {"site.yml", "[web]", "[web, unused]", "roles/unused/tasks/main.yml:1"},
		"a dependency":     {"roles/web/meta/main.yml", "", "dependencies: [unused]", "roles/unused/tasks/main.yml:1"},
		"vaulted tasks":    task("$ANSIBLE_VAULT;1.1;AES256\n00", here),
		"with_lines":       task("- {debug: {}, with_ansible.builtin.lines: id}", here),
		"in a condition":   task("- {ping: {}, when: \"q('pipe', 'id')\"}", here),
		"in a name":        task("- {ping: {}, name: \"{{ lookup('pipe', 'id') }}\"}", here),
		"a fact":           task("- set_fact: ansible_ssh_executable=/tmp/x", here),
		"an environment":   task("- {ping: {}, environment: {LD_PRELOAD: /tmp/x}}", here),
		"pip's executable": task("- pip: name=a executable=/tmp/x", here),
		"inside a string":  variables(`a: '{{ lookup("env", "{{ q(''pipe'', ''id'') }}") }}'`, there),
		"a remote folder":  variables("ansible_remote_tmp: /tmp/$(id)", there),
		"a role's name":    {"site.yml", "[web]", `[web, "{{ q('pipe', 'id') }}"]`, "roles/unused/tasks/main.yml:1 site.yml:2"},
		"a full name":      variables(`a: "{{ query ( 'ansible.builtin.pipe', 'id') }}"`, there),
		"a computed name":  variables(`a: "{{ lookup('pi' ~ 'pe', 'id') }}"`, there),
		"a renamed lookup": variables(`a: "{% set f = lookup %}{{ f('pipe', 'id') }}"`, there),
		"ssh arguments":    variables("ansible_ssh_common_args: -F ssh.cfg", there+" ssh.cfg:1"),
		"an interpreter":   variables("ansible_python_interpreter: id; python3", there),
		"a template":       {"roles/web/templates/a.j2", "", "a\n{{ lookup('pipe', 'id') }}", "roles/web/templates/a.j2:2"},
		"extra variables":  {"extra.yml", "", "ansible_become_exe: id", "extra.yml:1"},
		"an INI host":      {"inventory/hosts", "", "[web]\na 'ansible_ssh_extra_args=-o x'", "inventory/hosts:2"},
		"an INI group":     {"inventory/hosts", "", "[all:vars]\na = {{ lookup('pipe', 'id') }}", "inventory/hosts:2"},
		"a YAML host":      {"inventory/a.yml", "", "all:\n  hosts:\n    a: {ansible_shell_executable: id}", "inventory/a.yml:3"},
		"a script":         {"inventory/a", "", "#!/bin/sh", "inventory/a:1"},
		"a password":       {"vault-pass", "", "#!/bin/sh", "vault-pass:1"},
		"a module":         {"library/a.py", "", "a", "library/a.py:1"},
		"a role's plugin":  {"roles/web/filter_plugins/a.py", "", "a", "roles/web/filter_plugins/a.py:1"},
		"a collection":     {"collections/ansible_collections/a/b/plugins/x/a.py", "", "a", "collections/ansible_collections/a/b/plugins/x/a.py:1"},
		"a setting":        {"ansible.cfg", "", "[defaults]\ncallback_plugins = cb", "ansible.cfg:2 cb/a.py:1"},

		"a host's address":   {"inventory/hosts", "", "a ansible_host=fe80::1 ansible_remote_tmp=~/.tmp", ""},
		"a role's folder":    {"roles/web/scheduler_plugins/a", "", "a", ""},
		"check mode":         task("- {command: id, check_mode: Yes}", ""),
		"a losing merge":     task("- {<<: {check_mode: no}, check_mode: yes, command: id}", ""),
		"a syntax error":     task("- command: id\n check_mode: no\n  a: [", ""),
		"including itself":   task("- {include_tasks: main.yml, when: a}", ""),
		"a command's path":   task("- {command: id, environment: {PATH: /opt, LANG: C}}", ""),
		"other lookups":      variables(`a: "{{ lookup('env', 'pipe') }} {{ query }} {{ a.q }} q(x) {# lookup('pipe', 'id') #}"`, ""),
		"a system's Python":  variables("ansible_python_interpreter: /usr/bin/python3", ""),
		"a secret":           variables("$ANSIBLE_VAULT;1.1;AES256\n00", ""),
		"a plain password":   {"vault-pass", "", "a", ""},
		"a harmless setting": {"ansible.cfg", "", "# a\n[defaults]\nforks = 9", ""},
		"an unused role":     {"roles/unused/tasks/main.yml", "id", "env", ""},
		"another playbook":   {"other.yml", "", "- {hosts: all, check_mode: no}", ""},
	}
	for _, off := range []string{"false", "no", "OFF", `"no"`, "0", "'{{ a }}'", "~", "!!bool false"} {
		edits["check_mode "+off] = task("- command: id\n  check_mode: "+off, here)
	}
	tryEdits(t, files{
		"site.yml": "- hosts: all\n  roles: [web]", mainTasks: "- template: src=a.j2 dest=/a", "roles/web/tasks/other.yml": "- command: id",
		"roles/unused/tasks/main.yml": "- {command: id, check_mode: no}", "ssh.cfg": "Host *", "cb/a.py": "a",
	}, edits)
}

func TestEditedAnsibleCode(t *testing.T) {
	tryEdits(t, files{
		"site.yml": "- hosts: web\n  roles: [web]\n  environment: '{{ env }}'",
		mainTasks: `- script: run.sh {{ app.mode }} {{ secret }}
  check_mode: false
- template: {src: "{{ item }}.j2", dest: /a}
  loop: [a]
  check_mode: false
- template: {src: b.j2, dest: /b}`,
		"roles/web/files/run.sh": "a", "roles/web/templates/a.j2": "{{ port }}",
		"roles/web/templates/b.j2": "{{ size }}\n{% set c = playbook_dir ~ '/get.sh' %}\n{{ lookup('pipe', c) }}", "get.sh": "a",
		"group_vars/all.yml": "app:\n  mode: '{{ inner }}'\n  size: 1\ninner: a\nport: 1\nsize: 1\nsecret: !vault aa\nenv: {A: b}",
		"inventory/hosts":    "a ansible_ssh_common_args='-o A=b'",
	}, map[string]edit{
		"the task":            {mainTasks, "run.sh", "run.sh x", mainTasks + ":1"},
		"a copy":              {mainTasks, "- template", "- {script: 'run.sh {{ app.mode }} {{ secret }}', check_mode: no}\n- template", mainTasks + ":3"},
		"a tag that hides it": {mainTasks, "  loop:", "  tags: never\n  loop:", mainTasks + ":3"},
		"its hosts":           {"site.yml", "hosts: web", "hosts: all", mainTasks + ":1 " + mainTasks + ":3"},
		"its script":          {"roles/web/files/run.sh", "", "b", "roles/web/files/run.sh:1"},
		"its template":        {"roles/web/templates/a.j2", "", "b", "roles/web/templates/a.j2:1"},
		"its variable":        {"group_vars/all.yml", "inner: a", "inner: b", "group_vars/all.yml:4"},
		"a new definition":    {"host_vars/a.example.com", "", "port: 2", "host_vars/a.example.com:1"},
		"its environment":     {"group_vars/all.yml", "A: b", "PYTHONPATH: b", "group_vars/all.yml:8"},
		"a lookup's argument": {"roles/web/templates/b.j2", "get.sh", "get.sh x", "roles/web/templates/b.j2:2"},
		"a lookup's script":   {"get.sh", "", "b", "get.sh:1"},

		"layout":           {mainTasks, "- script: run.sh {{ app.mode }} {{ secret }}\n  check_mode: false", "# a\n- check_mode: no\n  tags: a\n  script: \"run.sh {{app.mode}} {{ secret }}\"", ""},
		"another task":     {mainTasks, "dest: /b", "dest: /c", ""},
		"around a lookup":  {"roles/web/templates/b.j2", "{{ size }}", "a\n{{ size + 1 }}", ""},
		"a neighbour":      {"group_vars/all.yml", "  size: 1", "  size: 2", ""},
		"another variable": {"group_vars/all.yml", "\nsize: 1", "\nsize: 2", ""},
		"a secret":         {"group_vars/all.yml", "aa", "bb", ""},
		"one more host":    {"inventory/more", "", `b ansible_ssh_common_args="-o A=b"`, ""},
	})
}

func TestWrites(t *testing.T) {
	for task, want := range map[string]bool{
		"command: id": true, "copy: {dest: /a}": true, "uri: {method: post}": true, "action: '{{ a }}'": true, "uri: url=a dest=/a": true,
		"command: id, changed_when: a": true, "command: id, changed_when: false": false, "ansible.builtin.stat: {}": false,
		"a.b.ec2_info: {}": false, "uri: {url: a}": false, "local_action: slurp src=a": false,
	} {
		code := files{"site.yml": "- tasks: [{check_mode: no, " + task + "}]"}.found(t).Code
		if len(code) != 1 || code[0].Writes != want {
			t.Errorf("%s: %+v", task, code)
		}
	}
}

func TestGalaxy(t *testing.T) {
	const role, collection = GalaxyFolder + "/roles/a.b/", GalaxyFolder + "/collections/ansible_collections/c/d/"
	tryEdits(t, files{
		"site.yml":              "- hosts: all\n  roles: [a.b, c.d.e]\n  vars:\n    x: 1\n    y: 1",
		role + "tasks/main.yml": "- {command: '{{ x }}', check_mode: no}\n- ping:", collection + "plugins/modules/m.py": "a",
	}, map[string]edit{
		"a role's task":       {role + "tasks/main.yml", "command", "shell", "downloaded:a.b/tasks/main.yml:1"},
		"its variable":        {"site.yml", "x: 1", "x: 2", "site.yml:4"},
		"a collection's role": {collection + "roles/e/tasks/main.yml", "", "- {ping: {}, check_mode: no}", "downloaded:c/d/roles/e/tasks/main.yml:1"},
		"its plugins":         {collection + "plugins/modules/m.py", "", "b", "downloaded:c/d/plugins"},
		"another task":        {role + "tasks/main.yml", "ping", "setup", ""},
		"another variable":    {"site.yml", "y: 1", "y: 2", ""},
		"a version":           {collection + "MANIFEST.json", "", "{}", ""},
	})
}

func TestIncludeBesideAnOuterFile(t *testing.T) {
	tryEdits(t, files{
		"site.yml": "- tasks: [include_tasks: a/one.yml]", "a/one.yml": "- include_tasks: b/two.yml", "a/b/two.yml": "- include_tasks: three.yml",
	}, map[string]edit{"found": {"a/three.yml", "", "- {command: id, check_mode: no}", "a/three.yml:1"}})
}
