package main

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
)

const prodEnvironment = `
  prod:
    approvers: [mika, noor]
    terraform: {dir: terraform}
`

// transcript collects what a command prints from any of its goroutines.
type transcript struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(p)
}

// runPlangate runs a command that should end by itself.
func runPlangate(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	var out, errs transcript
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&errs)
	status = execute(ctx, root)
	return status, out.text.String(), errs.text.String()
}

// wantOneMessage expects a command to fail with one message that says all these things, and returns it.
func wantOneMessage(t *testing.T, args []string, phrases ...string) string {
	t.Helper()
	status, stdout, stderr := runPlangate(t, args...)
	if status != 2 || stdout != "" || !strings.HasPrefix(stderr, "plangate: ") || strings.Count(stderr, "\n") != 1 {
		t.Fatalf("%q: want status 2 and one line of error; got %d and\n%s%.2000s", args, status, stdout, stderr)
	}
	wantPhrases(t, stderr, phrases...)
	return stderr
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

func wantNoDataDir(t *testing.T, s *stage.Stage) {
	t.Helper()
	if _, err := os.Stat(s.DataDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("data_dir was made (%v)", err)
	}
}

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stageWith starts the stand-ins, with a Terraform root in acme/infra, and writes the configuration.
func stageWith(t *testing.T, environments, mainTF string) (*stage.Stage, *fakegithub.Repo) {
	t.Helper()
	testtools.Program(t, "terraform")
	s, err := stage.New(t.TempDir())
	mustSucceed(t, err)
	t.Cleanup(func() { mustSucceed(t, s.Close()) })
	backend := "terraform {\n  backend \"local\" {\n    path = \"" + filepath.Join(s.Dir, "prod.tfstate") + "\"\n  }\n}\n"
	repo, err := s.GitHub.CreateRepo("acme/infra", stage.Lee, fakegithub.Change{
		Message: "Start", Write: map[string]string{"terraform/backend.tf": backend, "terraform/main.tf": mainTF},
	})
	mustSucceed(t, err)
	mustSucceed(t, s.Configure(stage.Settings{Environments: environments}))
	return s, repo
}

// stageToServe also puts the bot's secrets in this process's environment, where serve reads them.
func stageToServe(t *testing.T, environments string) (s *stage.Stage, serve []string) {
	t.Helper()
	s, _ = stageWith(t, environments, "")
	for name, value := range s.Environ {
		t.Setenv(name, value)
	}
	return s, []string{"serve", "--config", s.ConfigFile()}
}

func TestServeWithoutAConfigurationFile(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PLANGATE_CONFIG", "")
	wantOneMessage(t, []string{"serve"}, "plangate.yaml", "--config")
	t.Setenv("PLANGATE_CONFIG", "from-the-environment.yaml")
	wantOneMessage(t, []string{"serve"}, "from-the-environment.yaml")
	wantOneMessage(t, []string{"serve", "--config", "from-the-flag.yaml"}, "from-the-flag.yaml")
	if made, err := os.ReadDir("."); err != nil || len(made) > 0 {
		t.Errorf("the folder has %v (%v), want nothing", made, err)
	}
}

func TestServeWithBadSettings(t *testing.T) {
	for name, c := range map[string]struct {
		environments string
		want         []string
	}{
		"misspelt key":   {prodEnvironment + "    aprovals: 2\n", []string{"aprovals", "approvals"}},
		"no Terraform":   {strings.Replace(prodEnvironment, "}", ", binary: no-such-terraform}", 1), []string{"prod", "no-such-terraform", "install"}},
		"no Ansible":     {prodEnvironment + "    ansible: {dir: ansible, binary: no-such-ansible}\n", []string{"prod", "no-such-ansible", "install ansible-core"}},
		"unset variable": {prodEnvironment + "    secrets: {KEY: \"${NOBODY_SET_THIS}\"}\n", []string{"prod.secrets.KEY", "NOBODY_SET_THIS is not set"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, serve := stageToServe(t, c.environments)
			wantOneMessage(t, serve, c.want...)
			wantNoDataDir(t, s)
		})
	}
}

func TestServeWithoutGit(t *testing.T) {
	s, serve := stageToServe(t, prodEnvironment)
	t.Setenv("PATH", t.TempDir())
	wantOneMessage(t, serve, "git is not on PATH: install it")
	wantNoDataDir(t, s)
}

func TestServeOnAnAddressThatIsTaken(t *testing.T) {
	s, serve := stageToServe(t, prodEnvironment)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	mustSucceed(t, err)
	t.Cleanup(func() { mustSucceed(t, taken.Close()) })
	text, err := os.ReadFile(s.ConfigFile())
	mustSucceed(t, err)
	text = []byte(strings.Replace(string(text), "listen: 127.0.0.1:0", "listen: "+taken.Addr().String(), 1))
	mustSucceed(t, os.WriteFile(s.ConfigFile(), text, 0o600))

	wantOneMessage(t, serve, taken.Addr().String(), "change `listen`")
	wantNoDataDir(t, s)
}

func TestServeWithABlankSecret(t *testing.T) {
	for _, name := range []string{
		"PLANGATE_SLACK_BOT_TOKEN", "PLANGATE_SLACK_APP_TOKEN", "PLANGATE_GITHUB_TOKEN", "PLANGATE_GITHUB_WEBHOOK_SECRET", "PLANGATE_SEAL_KEY",
	} {
		t.Run(name, func(t *testing.T) {
			s, serve := stageToServe(t, prodEnvironment)
			t.Setenv(name, " \n")
			wantOneMessage(t, serve, name+" is blank; give it a value")
			wantNoDataDir(t, s)
		})
	}
}

func TestServeWithARefusedToken(t *testing.T) {
	for name, token := range map[string]string{
		"PLANGATE_SLACK_BOT_TOKEN": "xoxb-revoked",
		"PLANGATE_SLACK_APP_TOKEN": "xapp-revoked",
		"PLANGATE_GITHUB_TOKEN":    "ghp_revoked",
		"PLANGATE_SEAL_KEY":        "not-an-age-identity",
	} {
		t.Run(name, func(t *testing.T) {
			s, serve := stageToServe(t, prodEnvironment)
			t.Setenv(name, token)
			if message := wantOneMessage(t, serve, name); strings.Contains(message, token) {
				t.Errorf("the message repeats the secret: %s", message)
			}
			wantNoDataDir(t, s)
		})
	}
}
