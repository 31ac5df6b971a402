package testtools

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

var motoAddress = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// StartMoto starts a stand-in for AWS on loopback for the length of the test, and returns its URL.
// It takes any keys. It is [Slow].
func StartMoto(t testing.TB) (url string) {
	t.Helper()
	Slow(t)
	server := exec.Command(Program(t, "moto_server"), "--host", "127.0.0.1", "--port", "0")
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}
	return startServer(t, server, motoAddress)
}

// startServer runs a server for the length of the test, and returns the address that it announces on stderr.
func startServer(t testing.TB, server *exec.Cmd, announcement *regexp.Regexp) (address string) {
	t.Helper()
	server.SysProcAttr = &syscall.SysProcAttr{}
	quitWithParent(server.SysProcAttr)
	log, err := server.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	ready := make(chan string, 1)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		runtime.LockOSThread() // to Linux, the parent is the thread
		if err := server.Start(); err != nil {
			said.WriteString(err.Error())
			return
		}
		for lines := bufio.NewScanner(log); lines.Scan(); {
			said.WriteString(lines.Text() + "\n")
			if match := announcement.FindStringSubmatch(lines.Text()); match != nil {
				ready <- match[1]
				break
			}
		}
		_, _ = io.Copy(io.Discard, log)
		_ = server.Wait() // it ends by our signal
	}()
	select {
	case address = <-ready:
	case <-stopped:
		t.Fatalf("%s did not start:\n%s", server.Path, &said)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		<-stopped
	})
	return address
}
