package testtools

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const nobody = 65534

// Postgres starts a server on loopback for the length of the test, and returns the URL of an empty database.
// Its user may create more, which is far quicker than starting another server. It is [Slow].
func Postgres(t testing.TB) (url string) {
	t.Helper()
	Slow(t)
	bin := filepath.Dir(Program(t, filepath.Join(Root(), ".tools", "postgresql", "bin", "postgres")))
	dir, err := os.MkdirTemp("", "plangate-postgres-") // not t.TempDir, whose parent only its owner may enter
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	c := &cluster{bin: bin, dir: dir}
	password := rand.Text()
	if err := c.create(password); err != nil {
		t.Fatal(err)
	}
	// Another process may take the port between its being found free and the server's binding it.
	for range 3 {
		var port int
		if port, err = c.start(t); err == nil {
			return fmt.Sprintf("postgres://plangate:%s@127.0.0.1:%d/postgres?sslmode=disable", password, port)
		}
	}
	t.Fatal(err)
	return ""
}

type cluster struct {
	bin, dir string
	user     *syscall.Credential // nil for our own
}

func (c *cluster) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.bin, name), args...)
	cmd.Dir, cmd.Env = c.dir, []string{"TZ=GMT", "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.user}
	quitWithParent(cmd.SysProcAttr)
	return cmd
}

func (c *cluster) create(password string) error {
	if err := os.WriteFile(filepath.Join(c.dir, "password"), []byte(password), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := c.handToNobody(); err != nil {
			return err
		}
	}
	out, err := c.command("initdb", "--pgdata=data", "--username=plangate", "--pwfile=password", "--auth=scram-sha-256",
		"--encoding=UTF8", "--no-sync", "--wal-segsize=1",
		"--set=scram_iterations=1000", // the fewest that Terraform's pg backend accepts
		"--set=fsync=off", "--set=shared_buffers=16MB", "--set=jit=off",
		"--set=listen_addresses=127.0.0.1", "--set=unix_socket_directories=").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return nil
}

// handToNobody is for root, as whom PostgreSQL will not run.
func (c *cluster) handToNobody() error {
	c.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	if err := errors.Join(os.Chown(c.dir, nobody, nobody), os.Chown(filepath.Join(c.dir, "password"), nobody, nobody)); err != nil {
		return err
	}
	if err := c.command("postgres", "--version").Run(); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// The source tree is under a folder, such as /root, that others cannot enter.
	installed := os.DirFS(filepath.Dir(c.bin))
	c.bin = filepath.Join(c.dir, "postgresql", "bin")
	return os.CopyFS(filepath.Dir(c.bin), installed)
}

func (c *cluster) start(t testing.TB) (port int, err error) {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	port = free.Addr().(*net.TCPAddr).Port
	if err := free.Close(); err != nil {
		return 0, err
	}
	server := c.command("postgres", "-D", "data", "-p", strconv.Itoa(port))
	log, err := server.StderrPipe()
	if err != nil {
		return 0, err
	}
	ready, stopped := make(chan error), make(chan struct{})
	go func() {
		defer close(stopped)
		runtime.LockOSThread() // to Linux, the parent is the thread
		if err := server.Start(); err != nil {
			ready <- err
			return
		}
		ready <- awaitReady(log)
		_, _ = io.Copy(io.Discard, log)
		_ = server.Wait() // it ends by our signal
	}()
	if err := <-ready; err != nil {
		return 0, err
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT) // at once, with no checkpoint
		<-stopped
	})
	return port, nil
}

func awaitReady(log io.Reader) error {
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "ready to accept connections") {
			return nil
		}
		fmt.Fprintln(&said, lines.Text())
	}
	return fmt.Errorf("postgres did not start:\n%s", &said)
}
