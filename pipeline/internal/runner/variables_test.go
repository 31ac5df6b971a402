package runner

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

func TestAPlaybooksSecretVariablesAreLearnt(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	for name, content := range map[string]string{
		"repo/group_vars/web.yml":      "\ufeffapp:\r\n  db_password: CANARY-group\r\n  user: plain\r\n",
		"repo/host_vars/web.example":   "vaulted_token: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  6162\napi_token: >-\n  CANARY-host\n",
		"repo/roles/a/vars/main.yml":   "base: &base {}\nmore: *base\nclient_secret: CANARY-role\n",
		"repo/roles/a/tests/test.yml":  "password: plain\n",
		"repo/site.yml":                "- hosts: all\n  vars: {secret_key: CANARY-play, password: '{{ other }}'}\n",
		"repo/hosts":                   "[web]\nweb1 ansible_password=CANARY-ini\n[web:vars]\ndb_pass=CANARY-section\n",
		"server/group_vars/all/db.yml": "password: CANARY-beside\n",
		"server/extra.json":            `{"token": "CANARY-file"}`,
	} {
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	m := mask.New()
	repo := filepath.Join(top, "repo")
	learnVariables(m, ansible.Playbook{
		Root: repo, Dir: repo, Runner: proc.Runner{Env: []string{"API_KEY=CANARY-env", "REGION=plain"}},
		Args: []string{"site.yml", "--inventory=../server/hosts", "-e", "@../server/extra.json", "--extra-vars=a=plain token=CANARY-argument"},
	})
	for name := range strings.FieldsSeq("group host role play ini section beside file env argument") {
		if got := m.String("plain {{ other }} CANARY-" + name); got != "plain {{ other }} ***" {
			t.Errorf("got %q", got)
		}
	}
}

func TestProgressCountsAnInstanceWithAnAlias(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(log, []byte("a_b.c[\"hunter2\"]: Creation complete after 0s\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	plan := &policy.Plan{Changes: []policy.Change{{Address: `a_b.c["***1a2b3c"]`, Actions: []string{"create"}}}}
	if got := terraformProgress(log, plan)(); got != "Terraform: 1 of 1 steps done\na_b.c[\"***\"]: creation complete" {
		t.Errorf("got %q", got)
	}
}
