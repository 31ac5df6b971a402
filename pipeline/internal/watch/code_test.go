package watch_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/watch"
)

// reads is code, and the paths that it must and must not be seen to read. Most of them do not exist.
// Unless it reads everything, it must not watch the whole repository.
type reads struct {
	code         string
	more         files
	spec         watch.Spec
	reads, skips string
}

const everything = "anywhere/else"

func (c reads) check(t *testing.T, name, entry string, affects func(terraform, ansible bool) bool) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		content := files{entry: c.code}
		maps.Copy(content, c.more)
		set := resolve(t, commit(t, content), c.spec)
		for name := range strings.FieldsSeq(c.reads) {
			if !affects(set.Scope([]string{name})) {
				t.Errorf("%s is not watched", name)
			}
		}
		if c.reads != everything {
			c.skips += " " + everything
		}
		for name := range strings.FieldsSeq(c.skips) {
			if affects(set.Scope([]string{name})) {
				t.Errorf("%s is watched", name)
			}
		}
		if t.Failed() {
			t.Logf("%+v", set.Explain())
		}
	})
}

func doubling(first, next string) string {
	for i := range 60 {
		first += fmt.Sprintf(next, i+1, i)
	}
	return first
}

var terraformCases = map[string]reads{
	"file functions": {
		code: `locals { a = [file("../ansible/group_vars/all.yml"), fileexists("${path.root}/../b"), filesha256("${path.cwd}/../c"),
			filebase64(abspath("${path.module}/../d")), file(format("%s/%s", dirname(abspath(path.root)), "e")),
			file(join("/", ["..", "f", terraform.workspace])), file(true ? "../g" : "../h"), file(replace("../i-x", "/-.*/", ""))] }`,
		spec:  watch.Spec{Workspace: "blue", AnsibleDir: "ansible"},
		reads: "ansible/group_vars/all.yml b c d e f/blue g h i", skips: "ansible/site.yml f/default",
	},
	"a fileset through a local": {
		code: `locals {
			top = "${path.module}/.."
			all = [for f in fileset("${local.top}/policies", "*.json") : file("${local.top}/policies/${f}")]
			few = [for f in fileset(local.top, "*.yml") : file("${local.top}/${yamldecode(file("${local.top}/${f}")).key}")]
		}`,
		more:  files{"policies/a.json": "{}", "a.yml": "key: keys/a"},
		reads: "policies/a.json policies/new.json new.yml keys/a", skips: "policies/README keys/b",
	},
	"ordinary code": {
		code: `variable "key" { default = "~/.ssh/id.pub" }
		data "archive_file" "a" { output_path = "${path.module}/a.zip" }
		resource "aws_lambda_function" "a" {
			for_each    = data.x.y.names
			description = "see ../docs"
			filename    = data.archive_file.a.output_path
			hash        = filebase64sha256(data.archive_file.a.output_path)
			keys        = [file(var.key), file(pathexpand(var.key)), file("/etc/x"), file("${path.module}/tpl/${each.key}.json")]
			user_data   = base64encode(file("boot.sh"))
			script      = file("boot.sh")
		}`,
		more: files{"tf/boot.sh": "#!/bin/sh\ncd ..\n"}, skips: "docs etc/x",
	},
	"arguments": {
		code: `data "archive_file" "a" { source_dir = "../src/fn" }
		provider "kubernetes" { config_path = "${path.module}/../kube/config" }
		module "remote" {
			source = "a/b/c"
			paths  = [{ path = "../remote" }]
		}
		resource "helm_release" "a" {
			chart = "../charts/app"
			dynamic "set" {
				for_each = { a = "one" }
				iterator = it
				content { value = "../set/${it.value}" }
			}
		}
		data "external" "a" { program = ["python3", "../bin/query.py"] }`,
		more:  files{"charts/app/Chart.yaml": "dependencies: [{repository: file://../common}]"},
		reads: "src/fn/a.py kube/config remote/x charts/app/x charts/common/x set/one bin/query.py", skips: "src/other charts/other set/two",
	},
	"commands": {
		code: `resource "terraform_data" "a" {
			provisioner "local-exec" { command = "./deploy.sh --conf=../conf/a '../with space' && cd ../web && cat ../web.env" }
			provisioner "local-exec" {
				working_dir = "../apps/a"
				command     = "cat ../shared/$NAME.txt"
			}
		}`,
		more:  files{"tf/deploy.sh": "#!/bin/sh\n. \"$(dirname \"$0\")/../lib/x.sh\"\ncd build; cd ..\n"},
		reads: "conf/a web/x web.env lib/x.sh apps/a/x apps/shared/y.txt", skips: "conf/b apps/b/x",
	},
	"modules": {
		code: `locals { kind = "a" }
		module "m" {
			source   = "../m/${local.kind}"
			for_each = toset(["x", "y"])
			conf     = { name = each.key }
		}
		output "o" { value = file(module.m["x"].where) }`,
		more: files{"m/a/main.tf": `variable "conf" { type = object({ name = string, extra = optional(string, "../extra") }) }
			locals { a = [file("${path.module}/../../conf/${var.conf.name}"), file(var.conf.extra), file("../from-root")] }
			output "where" { value = "${path.module}/../out" }`},
		reads: "m/a/main.tf conf/x conf/y extra from-root m/out", skips: "conf/z m/from-root m/b/main.tf",
	},
	"a module that is not known": {
		code:  `module "m" { source = "../m/${var.secret}" }`,
		more:  files{"m/a/main.tf": `locals { a = file("../data") }`},
		reads: "m/b/main.tf data",
	},
	"the precedence of variables": {
		code: `variable "a" { default = "default" }
		variable "b" { default = "default" }
		variable "c" { default = "default" }
		variable "d" { default = "default" }
		locals { a = [for k in ["a/${var.a}", "b/${var.b}", "c/${var.c}", "d/${var.d}", "e/${var.e[0]}", "f/${var.f}"] : file("../${k}")] }`,
		more: files{"tf/terraform.tfvars": "\ufeffb = \"tfvars\"\r\nc = \"tfvars\"\r\n", "tf/x.auto.tfvars.json": `{"c": "auto", "d": "auto"}`, "v.tfvars": `d = "file"`},
		spec: watch.Spec{VarFiles: []string{"v.tfvars"}, Env: map[string]string{
			"TF_VAR_a": "env", "TF_VAR_b": "env", "TF_VAR_e": `["list"]`, "TF_CLI_ARGS_plan": "-var f=option",
		}},
		reads: "a/env b/tfvars c/auto d/file e/list f/option", skips: "a/default b/env c/tfvars d/auto e/x f/x",
	},
	"a secret": {
		code: "variable \"a\" { default = \"x\" }\n" + `locals { a = file("../conf/${var.a}.json") }`,
		spec: watch.Spec{Secrets: []string{"TF_VAR_a"}}, reads: "conf/y.json",
	},
	"a var file on the server": {
		code: "variable \"a\" { default = \"x\" }\n" + `locals { a = file(var.a) }`,
		spec: watch.Spec{VarFiles: []string{"/etc/prod.tfvars"}}, reads: everything,
	},
	"templates": {
		code:  `locals { a = templatefile("../t/a.tpl", { names = ["x"] }) }`,
		more:  files{"t/a.tpl": `%{ for n in names }${file("../parts/${n}")}%{ endfor }`},
		reads: "t/a.tpl parts/x", skips: "t/b.tpl parts/y",
	},
	"JSON and overrides": {
		code: `locals { dir = "../a" }`,
		more: files{
			"tf/override.tf": `locals { dir = "../b" }`,
			"tf/x.tf.json":   `{"data": {"archive_file": {"a": {"source_dir": "${local.dir}", "x": "${file(\"../c\")}"}}}}`,
		},
		reads: "b/x c",
	},
	"a climb after a gap":      {code: `locals { a = file("../a/b/${x.y.z}/../c") }`, reads: "a/c"},
	"a function not followed":  {code: `locals { a = file("${path.module}/${strrev("x/..")}") }`, reads: everything},
	"a file that is not whole": {code: "locals {\n x = file(\"open\n", reads: everything},
	"a cycle":                  {code: "locals {\n a = local.b\n b = file(local.a)\n}\n" + module("./"), reads: everything},
	"deep nesting":             {code: "locals { a = " + strings.Repeat("(", 400_000) + " }", reads: everything},
	"deep JSON":                {more: files{"tf/a.tf.json": strings.Repeat("[", 900_000) + `"../a"`}, reads: everything},
	"a text that doubles":      {code: doubling("locals {\n a0 = \"xx\"\n", " a%d = \"${local.a%d}${local.a%[2]d}\"\n") + "}", reads: everything},
	"a list that doubles":      {code: doubling("locals {\n a0 = [1]\n", " a%d = [for x in local.a%d : [for y in [1, 2] : flatten(local.a%[2]d)]]\n") + " z = file(x.y.z)\n}", reads: everything},
	"a template in itself":     {code: `locals { a = templatefile("t", {}) }`, more: files{"tf/t": `${templatefile("t", {})}`}, reads: everything},
}

func TestWhatTerraformReads(t *testing.T) {
	t.Parallel()
	for name, c := range terraformCases {
		c.spec.TerraformDir = "tf"
		c.check(t, name, "tf/main.tf", func(terraform, _ bool) bool { return terraform })
	}
}

const tasks = "- hosts: web\n  tasks:\n"

var largeTemplate = "{{ lookup('file', '../key') }}" + strings.Repeat("\n", 1<<20)

var ansibleCases = map[string]reads{
	"tasks": {
		code: tasks + `
  - ansible.builtin.copy: {src: ../tf/out.json, dest: /x}
  - template: src="{{ playbook_dir }}/../t/{{ item }}.j2" dest=/x
    loop: [a, b]
  - script: ../bin/run.sh --fast
  - local_action: command cat ../local
  - action: unarchive src=../dist/a.tgz dest=/x
  - synchronize:
    args: {src: "{{ playbook_dir | dirname }}/web/"}
  - block: [{include_tasks: ../shared/tasks.yml}]
  - community.docker.docker_image: {build: {path: "{{ playbook_dir }}/../image"}}`,
		more: files{
			"t/a.j2":           `{% include "../parts/p.j2" %}{{ lookup('file', '../keys/' ~ item) }}`,
			"shared/tasks.yml": "- copy: src=beside dest=/x",
		},
		spec:  watch.Spec{TerraformDir: "tf"},
		reads: "tf/out.json t/a.j2 t/b.j2 bin/run.sh local dist/a.tgz web/x shared/tasks.yml shared/files/beside parts/p.j2 keys/a image/x",
		skips: "tf/main.tf t/c.j2 shared/other.yml keys/c",
	},
	"ordinary code": {
		code: tasks + `
  - include_vars: "{{ ansible_os_family }}.yml"
  - include_tasks: "{{ item }}"
    with_first_found: ["{{ ansible_distribution }}.yml", default.yml]
  - copy: {src: "{{ item.src }}", dest: /x}
    with_items: [{src: a}, {src: /etc/b}]
  - copy: {src: "{{ optional }}", dest: /x}
  - find: {paths: "{{ playbook_dir }}/filters"}
    delegate_to: localhost
    register: filters
  - template: {src: "{{ item }}", dest: /x}
    loop: "{{ filters.files | map(attribute='path') | list }}"
  - shell: cd .. && make
    register: made
  - copy: {src: "{{ made.stdout }}", dest: /x, remote_src: true}
  - debug: {msg: "{{ lookup('file', lookup('env', 'HOME') + '/.ssh/id.pub') }}"}`,
	},
	"lookups": {
		code: tasks + `
  - debug:
      msg:
      - "{{ lookup('ansible.builtin.file', '../a') }} {{ query('fileglob', '../b/*.conf') }}"
      - "{{ lookup('ini', 'user section=x file=../c.ini') }} {{ lookup('csvfile', 'k', file='../d.csv') }}"
      - "{{ lookup('first_found', {'files': ['x'], 'paths': ['../e']}) }} {{ lookup('pipe', 'cat ../f') }}"
      - "{{ lookup('file', x is defined | ternary('../j', '../k')) }}"
    with_file: [../g]
    when: lookup('file', '../h') == 'x' and (playbook_dir ~ '/../i') is exists`,
		reads: "a b/new.conf c.ini d.csv e/x f g h i j k", skips: "e/y",
	},
	"variables": {
		code: `
- hosts: web
  vars_files: ["../vars/{{ stage }}.yml"]
  vars: {top: "{{ playbook_dir }}/.."}
  tasks:
  - set_fact: {fact: "{% if x %}../yes{% else %}../no{% endif %}"}
  - copy: {src: "{{ item }}", dest: /x}
    loop: ["{{ top }}/{{ from_file }}", "{{ of_group.path }}", "{{ of_host }}", "{{ inventory_dir }}/../key", "{{ fact }}"]`,
		more: files{
			"vars/prod.yml": "from_file: one", "inv/prod/hosts": "[web]\nweb1 of_host=../three\n",
			"inv/prod/group_vars/web/a.yml": "base: &b {path: ../two}\nof_group: {<<: *b}",
		},
		spec:  watch.Spec{Inventories: []string{"inv/prod/hosts"}, AnsibleArgs: []string{"-e", "stage=prod"}},
		reads: "vars/prod.yml one two three inv/key yes no", skips: "vars/stg.yml",
	},
	"roles and playbooks": {
		code: "- import_playbook: ../plays/web.yml",
		more: files{
			"plays/web.yml":                    "- roles: [app, {role: ../elsewhere/db}]\n  tasks: [{command: ./bin/x, delegate_to: localhost}]",
			"plays/roles/app/meta/main.yml":    "dependencies: [{role: ../lib/base}]",
			"lib/base/defaults/main.yml":       `conf: "{{ role_path }}/../../conf/base"`,
			"lib/base/tasks/main.yml":          `- copy: src={{ conf }} dest=/x` + "\n- include_role: {name: ../lib/more}",
			"elsewhere/db/handlers/main.yml":   "- template: src=../../../db.j2 dest=/x",
			"elsewhere/db/tasks/main.yml":      "",
			"elsewhere/unused/tasks/main.yaml": "- copy: src=../../../unused dest=/x",
		},
		reads: "plays/web.yml plays/bin/x plays/group_vars/all plays/library/m.py lib/base/x lib/more/x conf/base elsewhere/db/x db.j2",
		skips: "plays/other.yml lib/other/x unused",
	},
	"a role from Galaxy": {
		code:  `- roles: [{role: some.nginx, template: "{{ playbook_dir }}/../nginx.j2"}]`,
		more:  files{"ansible/requirements.yml": "collections: [{name: ../collection, type: dir}]"},
		spec:  watch.Spec{AnsibleFiles: []string{"ansible/requirements.yml"}},
		reads: "nginx.j2 collection/x",
	},
	"arguments": {
		spec: watch.Spec{AnsibleArgs: strings.Fields(`-e @../a -e@../b --extra-vars=@../c --extra @../d -vi ../inv/e --inventory=../f
			--vault-password-file ../g --vault-id x@../h --limit @../i -M../j --private-key=../k ../l.yml`)},
		reads: "a b c d inv/e inv/group_vars/all f g h i j/m.py k l.yml",
	},
	"the environment": {
		more:  files{"etc/a.cfg": "[defaults]\nroles_path = roles"},
		spec:  watch.Spec{Env: map[string]string{"ANSIBLE_CONFIG": "../etc/a.cfg", "ANSIBLE_LIBRARY": "../x:../y"}},
		reads: "etc/a.cfg etc/roles/r x/m.py y/m.py",
	},
	"an inventory plugin": {
		more: files{"ansible/tf.yml": "plugin: cloud.terraform.terraform_provider\nproject_path: ../tf"},
		spec: watch.Spec{Inventories: []string{"ansible/tf.yml"}}, reads: "tf/main.tf",
	},
	"variables on the server": {
		code: "- vars: {stage: dev}\n  vars_files: ['../vars/{{ stage }}.yml']",
		spec: watch.Spec{AnsibleArgs: []string{"-e", "@/etc/vars.yml"}}, reads: "vars/prod.yml",
	},
	"a path from a vault": {
		code: tasks + "  - copy: src={{ key }} dest=/x",
		more: files{"ansible/group_vars/all": "$ANSIBLE_VAULT;1.1;AES256\n00"}, reads: everything,
	},
	"a template that is too large": {code: tasks + "  - template: src=a.conf dest=/x", more: files{"ansible/a.conf": largeTemplate}, reads: everything},
	"one of several templates":     {code: tasks + "  - template: src={{ x }} dest=/x", more: files{"ansible/a.j2": largeTemplate}, reads: everything},
	"a large file beside them":     {code: tasks + "  - template: src={{ x }} dest=/x", more: files{"ansible/a.tar": largeTemplate}},
	"a playbook in itself":         {code: "- import_playbook: site.yml\n- vars: {a: '{{ a }}'}\n  tasks: [{include_tasks: site.yml}]"},
	"a file that is not whole":     {code: "- tasks: [", reads: everything},
	"deep nesting":                 {code: strings.Repeat("[", 200_000), reads: everything},
	"aliases that double":          {code: doubling("- vars:\n    a0: &a0 [x]\n", "    a%d: &a%[1]d [*a%d, *a%[2]d]\n"), reads: everything},
}

func TestWhatAnsibleReads(t *testing.T) {
	t.Parallel()
	for name, c := range ansibleCases {
		c.spec.AnsibleDir = "ansible"
		c.spec.Playbooks = []string{"ansible/site.yml"}
		c.check(t, name, c.spec.Playbooks[0], func(_, ansible bool) bool { return ansible })
	}
}

// FuzzResolve looks for code that crashes the reader, or that takes the folders of the settings out of what is watched.
func FuzzResolve(f *testing.F) {
	f.Add(`locals { a = [format(), join(), replace("a"), substr("a", 1), fileset(), element([]...), templatefile("main.tf"), lookup()] }`)
	f.Add(tasks + "  - copy: src={{ }}{%%}{{-}}{% set %}{% for %}{{ [ }}{{ {: }}{{ a[] | map | format | get }}{{ lookup() }}{% endif %}")
	f.Add("- {roles: [~, []], vars: ~, tasks: [~, a, {action: ~, register: ~, loop_control: 1}, {find: ~, register: a}], vars_prompt: [~]}")
	f.Fuzz(func(t *testing.T, code string) {
		tree := commit(t, files{"tf/main.tf": " " + code, "tf/main.tf.json": " " + code, "ansible/site.yml": "\n" + code})
		set := resolve(t, tree, watch.Spec{TerraformDir: "tf", AnsibleDir: "ansible", Playbooks: []string{"ansible/site.yml"}, Inventories: []string{"ansible/site.yml"}})
		if terraform, ansible := set.Scope([]string{"tf/x", "ansible/x"}); !terraform || !ansible {
			t.Errorf("Scope = %t, %t", terraform, ansible)
		}
	})
}
