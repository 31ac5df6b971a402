package scenario

import (
	"bufio"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

var binaryDir string

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // only to save time
	var err error
	if binaryDir, err = os.MkdirTemp("", "plangate-binary-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	_ = os.RemoveAll(binaryDir)
	os.Exit(status)
}

// binary is the real program, built once for the stories that need a process to signal.
var binary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "plangate")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./cmd/plangate")
	build.Dir = testtools.Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// process is the real program, running on the world's configuration. Each line that it logs is a message in log.
type process struct {
	cmd    *exec.Cmd
	log    *logbook
	exited chan struct{}
	err    error // set once exited is closed
}

// command is the real program with the bot's environment, less each variable that overrides sets to "".
func (w *world) command(overrides map[string]string, args ...string) *exec.Cmd {
	w.t.Helper()
	path, err := binary()
	w.must(err)
	cmd := exec.Command(path, append(args, "--config", w.ConfigFile())...)
	variables := map[string]string{"PATH": os.Getenv("PATH"), "HOME": os.Getenv("HOME")}
	maps.Copy(variables, w.Environ)
	maps.Copy(variables, overrides)
	for name, value := range variables {
		if value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

// launch starts a command, and kills it at the end of the test if it is running still.
func (w *world) launch(cmd *exec.Cmd) *process {
	w.t.Helper()
	p := &process{cmd: cmd, log: newLogbook(), exited: make(chan struct{})}
	output, err := cmd.StderrPipe()
	w.must(err)
	w.must(cmd.Start())
	go func() {
		defer close(p.exited)
		own, all := slog.New(p.log), slog.New(w.log)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			own.Info(lines.Text())
			all.Info(lines.Text())
		}
		p.err = cmd.Wait()
	}()
	w.t.Cleanup(func() { _ = p.signal(syscall.SIGKILL) })
	return p
}

// signal sends a signal, and returns how the process ended.
func (p *process) signal(s syscall.Signal) error {
	_ = p.cmd.Process.Signal(s) // it may have ended already
	<-p.exited
	return p.err
}
