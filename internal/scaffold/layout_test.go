package scaffold

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// environments puts each that loaded on one line.
func (o outcome) environments() []string {
	var all []string
	for _, name := range o.Names() {
		env, line := o.Environments[name], name+":"
		if t := env.Terraform; t != nil {
			line += fmt.Sprintf(" %s(%s)%v", t.Binary, t.Dir, t.VarFiles)
			if t.Workspace != "default" {
				line += " in " + t.Workspace
			}
		}
		if a := env.Ansible; a != nil {
			line += fmt.Sprintf(" ansible(%s) %s %v", a.Dir, a.Playbooks[0], a.Inventory)
		}
		if env.After != nil {
			line += fmt.Sprint(" after ", env.After)
		}
		all = append(all, line)
	}
	for _, t := range o.Templates {
		all = append(all, fmt.Sprint(t.Name, " ", t.Dir, t.Sample.Except))
	}
	return all
}

var layouts = map[string]struct {
	files          files
	want, warnings []string
}{
	"terraform beside ansible": {
		files: files{
			"terraform/main.tf": withBackend, "terraform/terraform.tfvars": "", "terraform/a.auto.tfvars": "", "terraform/inventory.tf": "",
			"terraform/hosts.tftpl": hosts, "ansible/site.yml": "- import_playbook: web.yml\n", "ansible/web.yml": playbook,
			"ansible/hosts.ini": hosts, "ansible/requirements.yml": "- src: acme.hosts\n", "ansible/roles/web/tests/test.yml": playbook,
			"ansible/roles/web/files/hosts": "", "ansible/molecule/default/converge.yml": playbook, "charts/prod.yaml": "ingress:\n  hosts: [a]\n",
		},
		want: []string{"infra: (terraform)[] ansible(ansible) site.yml [hosts.ini]"},
	},
	"stages with shared modules": {
		files: files{
			"envs/dev/main.tf": withBackend + calls("../../modules/app"), "envs/stg/main.tf": withBackend + calls("../../lib/net"),
			"envs/prod/main.tf": withBackend, "envs/prod/prod.tfvars": "", "envs/prod/.terraform/modules/m/main.tf": withBackend,
			"global/main.tf": withBackend, "lib/net/main.tf": resource, "modules/app/main.tf": resource, "modules/unused/main.tf": resource,
			"modules/app/examples/basic/main.tf": withBackend, "test/fixture/main.tf": calls("../../envs/dev"),
			"ansible/ansible.cfg": "[defaults]\ninventory = inventories/dev\n", "ansible/playbooks/site.yml": playbook,
			"ansible/inventories/dev/hosts": hosts, "ansible/inventories/staging/hosts.yml": "all:\n  hosts:\n",
			"ansible/inventories/production/aws_ec2.yml": "plugin: aws_ec2\n", "ansible/inventories/production/group_vars/all.yml": "",
		},
		want: []string{
			"dev: (envs/dev)[] ansible(ansible) playbooks/site.yml [inventories/dev]",
			"global: (global)[]",
			"prod: (envs/prod)[prod.tfvars] ansible(ansible) playbooks/site.yml [inventories/production] after [dev stg]",
			"stg: (envs/stg)[] ansible(ansible) playbooks/site.yml [inventories/staging] after [dev]",
		},
	},
	"inventories beside the roots": {
		files: files{
			"envs/test/main.tf": withBackend, "envs/test/hosts.ini": hosts, "envs/prod/main.tf": withBackend, "envs/prod/hosts.ini": hosts,
			"ansible/site.yml": playbook,
		},
		want: []string{
			"prod: (envs/prod)[] ansible(ansible) site.yml [../envs/prod/hosts.ini] after [test]",
			"test: (envs/test)[] ansible(ansible) site.yml [../envs/test/hosts.ini]",
		},
	},
	"a playbook for no one root": {
		files: files{
			"stg/main.tf": withBackend, "prod/main.tf": withBackend, "ansible/site.yml": playbook, "ansible/dynamic_inventory.py": "#!/usr/bin/env python3\n",
		},
		want:     []string{"ansible: ansible(ansible) site.yml [dynamic_inventory.py]", "prod: (prod)[] after [stg]", "stg: (stg)[]"},
		warnings: []string{"which root goes with the playbook of ansible"},
	},
	"Terraform alone, in stacks with linked files": {
		files: files{
			"shared/backend.tf": withBackend, "live/pre-prod/net/backend.tf": "-> ../../../shared/backend.tf", "live/prod/net/main.tf": withBackend,
			"live/prod/app/main.tf.json": `{"terraform": {"cloud": {}}}`, "live/prod/db/main.tofu": "\ufeff" + strings.ReplaceAll(withBackend, "\n", "\r\n"),
		},
		want: []string{
			"pre-prod-net: (live/pre-prod/net)[]", "prod-app: (live/prod/app)[]", "prod-db: tofu(live/prod/db)[]",
			"prod-net: (live/prod/net)[] after [pre-prod-net]",
		},
		warnings: []string{"live/prod/app, the root uses HCP Terraform"},
	},
	"one root with variables for each stage": {
		files: files{
			"tf/main.tf": withBackend, "tf/vars/dev.tfvars": "", "tf/vars/prod.tfvars": "", "tf/common.tfvars": "", "tf/big.tfvars": "",
			"tf/backend-prod.tfvars": "", "tf/example.tfvars": "",
		},
		want:     []string{"dev: (tf)[common.tfvars vars/dev.tfvars] in dev", "prod: (tf)[common.tfvars vars/prod.tfvars] in prod after [dev]"},
		warnings: []string{"also has big.tfvars", "must not share a state"},
	},
	"Terragrunt": {
		files: files{
			"live/terragrunt.hcl": "remote_state {}", "live/dev/vpc/terragrunt.hcl": "include {}", "live/prod/vpc/terragrunt.hcl": "include {}",
			"live/prod/app/terragrunt.hcl": "include {}\ndependency \"vpc\" { config_path = \"${get_repo_root()}/live/prod/vpc\" }",
			"live/prod/db/terragrunt.hcl":  "dependencies { paths = [\"../vpc\", local.other] }", "live/prod/db/main.tf": resource,
			"catalog/app/main.tf": resource, "catalog/unit/terragrunt.hcl": "include {}\ninputs = { a = values.a }",
			"examples/a/terragrunt.hcl": "include {}", "bootstrap/main.tf": withBackend,
			"live/variables.tf": `variable "shared" {}`, "live/qa/terragrunt.stack.hcl": "",
			"live/dev/app/terragrunt.hcl": "include {}\ndependency \"prod\" { config_path = \"../../prod/app\" }",
		},
		want:     []string{"bootstrap: (bootstrap)[]", "prod-vpc: (live/prod/vpc)[] after [dev-vpc]", "{group}-{name} live/{group}/{name}[]"},
		warnings: []string{"live/qa/terragrunt.stack.hcl: each is a Terragrunt stack"},
	},
	"engines that a version manager pins": {
		files: files{
			".tool-versions": "terraform-docs 0.20.0\nopentofu 1.11.5\n", "accounts/main.tf": withBackend,
			"deployments/old/main.tf": withBackend, "deployments/old/mise.toml": "[tools]\n'aqua:hashicorp/terraform' = '1.5'\n",
		},
		want: []string{"accounts: tofu(accounts)[]", "old: (deployments/old)[]"},
	},
	"a module's wrappers": {
		files: files{"main.tf": resource, "wrappers/main.tf": calls("../"), "wrappers/a/main.tf": resource, "infra/main.tf": withBackend},
		want:  []string{"infra: (infra)[]"},
	},
	"a root at the top": {
		files: files{"main.tf": withBackend + calls("./network"), "network/main.tf": resource, "examples/a/main.tf": calls("../..")},
		want:  []string{"infra: (.)[]"},
	},
	"roots whose state would be lost": {
		files: files{
			"a/main.tf": resource + "broken {", "b/main.tf": "terraform {\n  backend \"local\" { path = \"b.tfstate\" }\n}\n",
			"c/main.tf": "terraform {\n  backend \"local\" { path = \"/srv/c.tfstate\" }\n}\n", "d/main.tf": "terraform {\n  backend \"pg\" {}\n}\n",
			"e/main.tf.json": "{",
		},
		want:     []string{"a: (a)[]", "b: (b)[]", "c: (c)[]", "d: (d)[]", "e: (e)[]"},
		warnings: []string{"b, the root has a local backend with no absolute path", "a, e, the root has no backend", "d, the root leaves its pg backend empty"},
	},
	"Ansible alone, as its own manual lays it out": {
		files: files{"site.yml": playbook, "webservers.yml": playbook, "production": hosts, "staging": hosts, "group_vars/production": "", "dev.sh": "#!/bin/sh\n"},
		want:  []string{"production: ansible(.) site.yml [production] after [staging]", "staging: ansible(.) site.yml [staging]"},
	},
	"Ansible alone, with the inventory in ansible.cfg": {
		files: files{
			"ops/ansible.cfg": "[defaults]\r\ninventory = hosts\r\n", "ops/hosts": hosts, "ops/a-teardown.yml": playbook,
			"ops/web.yaml": "\ufeff- hosts: web\r\n  vars:\r\n    key: !vault |\r\n      00\r\n    key: twice\r\n",
		},
		want:     []string{"ops: ansible(ops) web.yaml []"},
		warnings: []string{"there is also a-teardown.yml"},
	},
	"an inventory in several files": {
		files: files{"playbooks/main.yml": playbook, "inventory/10-web.ini": hosts, "inventory/20-db.ini": hosts, "inventory/README.md": ""},
		want:  []string{"infra: ansible(.) playbooks/main.yml [inventory]"},
	},
	"a root and a playbook that only share a repository": {
		files:    files{"terraform/main.tf": withBackend, "ansible/site.yml": playbook, "ansible/hosts.ini": hosts},
		want:     []string{"ansible: ansible(ansible) site.yml [hosts.ini]", "infra: (terraform)[]"},
		warnings: []string{"which root goes with the playbook of ansible"},
	},
	"no inventory": {
		files:    files{"main.tf": withBackend, "ansible.tf": "", "ansible/site.yml": playbook},
		want:     []string{"infra: (.)[] ansible(ansible) site.yml []"},
		warnings: []string{"Found no inventory for the playbook in ansible"},
	},
}

func TestLayouts(t *testing.T) {
	t.Parallel()
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newClone(t, layout.files)
			found := c.survey()
			if got := found.environments(); !slices.Equal(got, layout.want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(layout.want, "\n"))
			}
			c.wantWarnings(found.warnings, layout.warnings...)
		})
	}
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	dirs := []string{
		"my stack", "a #b", "#c", "d: e", "no", "No", "null", "1.0", "0x1f", "1e3", "~", "-f", "[g]", "{h}", "*i", "&j", "!k", "@l", "m, n", "%o", "${P}",
		`"q"`, "'r'", `s\t`, " u ", "v\nw: x", "\x1b[31m", "本番", "é", "2026-01-02", strings.Repeat("y", 80),
	}
	tracked := files{}
	for _, dir := range dirs {
		tracked[dir+"/main.tf"], tracked[dir+"/"+dir+".tfvars"] = resource, ""
	}
	c := newClone(t, tracked)
	c.git("branch", "--move", "1.10")
	found := c.survey()
	for _, env := range found.Environments {
		dir := string(env.Terraform.Dir)
		if !slices.Equal(env.Terraform.VarFiles, []string{dir + ".tfvars"}) || env.Branch != "1.10" {
			t.Errorf("%q has the var files %q, on %q", dir, env.Terraform.VarFiles, env.Branch)
		}
		delete(tracked, dir+"/main.tf")
	}
	if lost := slices.DeleteFunc(dirs, func(dir string) bool { return tracked[dir+"/main.tf"] == "" }); len(lost) > 0 {
		t.Errorf("these folders did not come back: %q\n%s", lost, found.text)
	}
	if !strings.Contains(found.text, `  "No":`) || !strings.Contains(found.text, `dir: "1.0"`) {
		t.Errorf("other YAML readers would not take these for text:\n%s", found.text)
	}
	if said := strings.Join(found.warnings, " "); strings.ContainsAny(said, "\x1b\n") {
		t.Errorf("a name can control the terminal: %q", said)
	}
}

func TestNothingToDeploy(t *testing.T) {
	t.Parallel()
	c := newClone(t, files{"main.tf": resource, "examples/a/main.tf": calls("../.."), "docs/site.yml": playbook, "list.yml": "- name: hosts\n"})
	c.write(files{"untracked/main.tf": withBackend})
	if _, err := Take(t.Context(), c.dir); err == nil || !strings.Contains(err.Error(), "found no Terraform root and no playbook") {
		t.Errorf("a shared module's repository gives %v", err)
	}
}

func TestStacksAloneAreRefusedByName(t *testing.T) {
	t.Parallel()
	c := newClone(t, files{"prod/terragrunt.stack.hcl": "", "units/app/terragrunt.hcl": "include {}\ninputs = { a = values.a }"})
	if _, err := Take(t.Context(), c.dir); err == nil || !strings.Contains(err.Error(), "prod/terragrunt.stack.hcl: each is a Terragrunt stack") {
		t.Errorf("a repository of stacks gives %v", err)
	}
}
