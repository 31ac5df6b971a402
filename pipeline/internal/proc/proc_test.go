package proc

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestChildSeesOnlyTheAllowList(t *testing.T) {
	t.Setenv("PLANGATE_SLACK_BOT_TOKEN", "xoxb-canary")
	t.Setenv("TF_CLI_ARGS_plan", "-destroy")
	t.Setenv("SSH_AUTH_SOCK", "/agent")
	out, err := os.Create(filepath.Join(t.TempDir(), "env"))
	if err != nil {
		t.Fatal(err)
	}
	if err := (Runner{Env: Inherited()}).Run(t.Context(), Command{Path: "env", Stdout: out}); err != nil {
		t.Fatal(err)
	}
	seen, _ := os.ReadFile(out.Name())
	if text := string(seen); strings.Contains(text, "canary") || strings.Contains(text, "TF_CLI_ARGS") || !strings.Contains(text, "SSH_AUTH_SOCK=/agent") {
		t.Errorf("the child saw:\n%s", text)
	}
}

func TestExitStatus(t *testing.T) {
	err := Runner{}.Run(t.Context(), Command{Path: "sh", Args: []string{"-c", "exit 3"}})
	if exit, ok := errors.AsType[*ExitError](err); !ok || exit.Code != 3 {
		t.Errorf("got %v, want status 3", err)
	}
}

// cancelOnceReady runs a script that sets its trap, and cancels it as soon as it has.
func cancelOnceReady(t *testing.T, r Runner, trap string) (dir string, err error) {
	dir = t.TempDir()
	ready := filepath.Join(dir, "ready")
	if err := syscall.Mkfifo(ready, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(ready)
		cancel()
	}()
	return dir, r.Run(ctx, Command{Path: "sh", Dir: dir, Args: []string{"-c", trap + "; : > ready; while :; do :; done"}})
}

func TestCancelInterruptsAndWaits(t *testing.T) {
	dir, err := cancelOnceReady(t, Runner{}, "trap 'echo saved >> state; exit 1' INT")
	if !errors.Is(err, context.Canceled) || errors.Is(err, ErrKilled) {
		t.Errorf("got %v, want a clean interruption", err)
	}
	if state, _ := os.ReadFile(filepath.Join(dir, "state")); string(state) != "saved\n" {
		t.Errorf("state = %q, want it saved once", state)
	}
}

func TestKillComesOnlyAfterTheGrace(t *testing.T) {
	if _, err := cancelOnceReady(t, Runner{Grace: 20 * time.Millisecond}, "trap '' INT"); !errors.Is(err, ErrKilled) {
		t.Errorf("got %v, want it killed", err)
	}
}

func TestTimeout(t *testing.T) {
	err := Runner{Timeout: 20 * time.Millisecond}.Run(t.Context(), Command{Path: "sleep", Args: []string{"60"}})
	if !errors.Is(err, ErrTimeout) {
		t.Errorf("got %v, want a timeout", err)
	}
}
