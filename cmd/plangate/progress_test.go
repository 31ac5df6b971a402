package main

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

// interruptOnATerminal runs a command until it shows that progress, and returns all that it sent and what is left to see.
func interruptOnATerminal(t *testing.T, progress string, args ...string) (raw, screen string) {
	t.Helper()
	t.Setenv("TERM", "xterm")
	term, root := testtools.OpenTerminal(t, 60), rootCommand()
	root.SetArgs(args)
	root.SetOut(term.TTY)
	root.SetErr(term.TTY)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := make(chan int, 1)
	go func() { ended <- execute(ctx, root) }()
	term.Await(progress)
	interrupt()
	<-ended
	if raw, screen = term.Received(); strings.Contains(screen, progress) {
		t.Errorf("the progress is left on the screen:\n%s", screen)
	}
	return raw, screen
}

func TestPreviewShowsProgressOnATerminal(t *testing.T) {
	testtools.Program(t, "ansible-playbook")
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	mustSucceed(t, os.WriteFile("site.yml", []byte("- {hosts: localhost, gather_facts: false, tasks: [pause: {minutes: 5}]}"), 0o600))
	if _, screen := interruptOnATerminal(t, "Running the playbook", "preview", "--", "site.yml"); !strings.HasPrefix(screen, "plangate: ") {
		t.Errorf("want only the error, got %q", screen)
	}
}

func TestTheDemoShowsProgressOnATerminalWithoutColour(t *testing.T) {
	testtools.Program(t, "terraform")
	testtools.Program(t, "ansible-playbook")
	t.Setenv("NO_COLOR", "1")
	raw, screen := interruptOnATerminal(t, "Waiting for the preview", "demo")
	for _, phrase := range []string{"plangate demo\n", "\n1. The first deployment\n", "\nThe demo was interrupted.\n"} {
		if !strings.Contains(screen, phrase) {
			t.Errorf("want %q in:\n%s", phrase, screen)
		}
	}
	if strings.Contains(raw, "\x1b[0m") {
		t.Errorf("coloured in spite of NO_COLOR: %q", raw)
	}
}
