package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"plangate": main}) }

// TestScripts runs the real program as a user would. Besides testscript's commands, a script has those of [script].
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("SOURCE", testtools.Root())
			env.Setenv("ONLY_PLANGATE", filepath.SplitList(env.Getenv("PATH"))[0]) // where testscript.Main has put it
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[script{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":         command(script.exits),
			"prints":        command(script.prints),
			"refuses":       command(script.refuses),
			"capture":       command(script.capture),
			"needs":         command(script.needs),
			"stand-ins":     command(script.standIns),
			"take-address":  command(script.takeAddress),
			"record-runs":   command(script.recordRuns),
			"record-events": command(script.recordEvents),
			"sql":           command(script.sql),
		},
	})
}

// script is a running script. Each of its methods that takes args is a command.
type script struct {
	*testscript.TestScript
	t testing.TB
}

func command(run func(script, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command takes no !")
		}
		run(script{ts, ts.Value(script{}).(testing.TB)}, args)
	}
}

// exits STATUS ARG… runs plangate, and expects that exit status.
func (s script) exits(args []string) {
	status := 0
	err := s.Exec("plangate", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		s.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		s.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}

// prints ARG… expects success, nothing on stderr, and no secret or escape sequence on stdout.
func (s script) prints(args []string) {
	s.exits(append([]string{"0"}, args...))
	stdout := s.ReadFile("stdout")
	if s.ReadFile("stderr") != "" || strings.Contains(stdout, "CANARY") || strings.Contains(stdout, "\x1b") {
		s.Fatalf("it printed an error, a secret or an escape sequence")
	}
}

// refuses ARG… expects status 2, and no output but one line of error.
func (s script) refuses(args []string) {
	s.exits(append([]string{"2"}, args...))
	stderr := s.ReadFile("stderr")
	if s.ReadFile("stdout") != "" || !strings.HasPrefix(stderr, "plangate: ") || strings.Count(stderr, "\n") != 1 {
		s.Fatalf("want one line of error, and nothing else")
	}
}

// capture NAME PATTERN sets a variable to what the pattern's group matches in stdout.
func (s script) capture(args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(s.ReadFile("stdout"))
	if match == nil {
		s.Fatalf("no match for %#q in stdout", args[1])
	}
	s.Setenv(args[0], match[1])
}

// needs PROGRAM puts a real tool on PATH, or skips the script if the tool belongs to a later tier of tests.
func (s script) needs(args []string) {
	dir := filepath.Dir(testtools.Program(s.t, args[0]))
	s.Setenv("PATH", s.Getenv("PATH")+string(filepath.ListSeparator)+dir)
}
