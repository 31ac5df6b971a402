package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/testbed/testtools"
)

// cloneToInit returns a repository with one root, which has no backend, and no commit yet.
func cloneToInit(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	mustSucceed(t, os.Mkdir(filepath.Join(dir, "terraform"), 0o755))
	mustSucceed(t, os.WriteFile(filepath.Join(dir, "terraform", "main.tf"), nil, 0o644))
	for _, args := range []string{"init --initial-branch=main", "add .", "remote add origin https://me:CANARY@github.com/acme/infra.git"} {
		mustSucceed(t, exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).Run())
	}
	return dir
}

func wantFileText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %.200q (%v), want %.200q", path, got, err, want)
	}
}

func TestInitFromASubfolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PLANGATE_CONFIG", "")
	t.Chdir(filepath.Join(cloneToInit(t), "terraform"))
	status, stdout, stderr := runPlangate(t, "init")
	written, err := os.ReadFile("plangate.yaml")
	if status != 0 || stderr != "" || err != nil || strings.Contains(stdout+string(written), "CANARY") {
		t.Fatalf("status %d, %v\n%s%s%s", status, err, stdout, stderr, written)
	}
	wantPhrases(t, stdout, "infra  root terraform\n", "has no backend", "plangate.yaml is inside the repository",
		"people[0].slack", "defaults.channel", "plangate manifest  #", "plangate doctor", "plangate serve")
	c, err := config.Load("plangate.yaml")
	mustSucceed(t, err)
	if env := c.Environments["infra"]; c.DataDir != filepath.Join(home, ".local/state/plangate") || env.Repo != "acme/infra" || env.Terraform.Dir != "terraform" {
		t.Errorf("it wrote\n%s", written)
	}

	// The file that the first line names is the schema that is printed, and shipped.
	_, schema, _ := runPlangate(t, "schema")
	first, _, _ := strings.Cut(string(written), "\n")
	wantFileText(t, strings.TrimPrefix(first, "# yaml-language-server: $schema="), schema)
	wantFileText(t, filepath.Join(testtools.Root(), "deploy", "plangate.schema.json"), schema)

	mustSucceed(t, os.WriteFile("plangate.yaml", []byte("mine"), 0o600))
	wantOneMessage(t, []string{"init"}, "plangate.yaml exists already", "--config")
	wantFileText(t, "plangate.yaml", "mine")
}

func TestInitToAnotherPlace(t *testing.T) {
	clone, server := cloneToInit(t), t.TempDir()
	t.Setenv("HOME", clone)
	file, schema := filepath.Join(server, "my gate.yaml"), filepath.Join(server, "plangate.schema.json")
	mustSucceed(t, os.WriteFile(schema, []byte("mine"), 0o600))
	status, stdout, stderr := runPlangate(t, "init", clone, "--config", file)
	if status != 0 || strings.Contains(stdout, "inside the repository") {
		t.Fatalf("status %d\n%s%s", status, stdout, stderr)
	}
	wantPhrases(t, stdout, "plangate doctor --config '"+file+"'")
	wantFileText(t, schema, "mine")
	if c, err := config.Load(file); err != nil || c.DataDir != "/var/lib/plangate" {
		t.Errorf("with a home in the clone, got %+v, %v", c, err)
	}
}

func TestInitMistakes(t *testing.T) {
	t.Parallel()
	clone, empty := cloneToInit(t), t.TempDir()
	file := filepath.Join(empty, "plangate.yaml")
	wantOneMessage(t, []string{"init", empty, "--config", file}, "run this in a clone")
	wantOneMessage(t, []string{"init", filepath.Join(empty, "absent"), "--config", file}, "absent is not a folder")
	wantOneMessage(t, []string{"init", clone, clone, "--config", file}, "name one folder")
	wantOneMessage(t, []string{"init", clone, "--config", filepath.Join(empty, "absent", "a.yaml")}, "cannot write the configuration")
	mustSucceed(t, exec.Command("git", "-C", clone, "rm", "-rf", "terraform").Run())
	wantOneMessage(t, []string{"init", clone, "--config", file}, "found no Terraform root and no playbook")
	if left, err := os.ReadDir(empty); err != nil || len(left) > 0 {
		t.Errorf("it left %v, %v", left, err)
	}
}
