package debian

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

//go:embed boot.sh
var bootScript string

// Host is a running host.
type Host struct {
	dir      string
	init     *exec.Cmd
	power    io.Closer // the first process's input
	pid      string    // the first process's, as the machine sees it
	listener *net.TCPListener
	serving  sync.WaitGroup
}

// Boot starts a host from a disk, which stays as it is. It keeps the files for ssh in dir.
func Boot(ctx context.Context, disk, dir string) (*Host, error) {
	h := &Host{dir: dir}
	if said, err := exec.CommandContext(ctx, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", h.file("key")).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("ssh-keygen: %w\n%s", err, said)
	}
	if err := h.start(ctx, disk); err != nil {
		return nil, err
	}
	var err error
	if h.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err != nil {
		return nil, errors.Join(err, h.halt())
	}
	h.serving.Go(func() { h.serveSSH(ctx) })
	return h, nil
}

func (h *Host) file(name string) string { return filepath.Join(h.dir, name) }

func (h *Host) start(ctx context.Context, path string) error {
	key, err := os.ReadFile(h.file("key.pub"))
	if err != nil {
		return err
	}
	disk, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w: scripts/debian-host.sh builds it", err)
	}
	defer func() { _ = disk.Close() }()

	var said strings.Builder
	h.init = unshare(context.WithoutCancel(ctx), "--mount", "--pid", "--net", "--uts", "--ipc", "--fork", "sh", "-c", bootScript, "boot", string(key))
	h.init.Dir = "/"
	h.init.ExtraFiles = []*os.File{disk}
	h.init.Stderr = &said
	if h.power, err = h.init.StdinPipe(); err != nil {
		return err
	}
	console, err := h.init.StdoutPipe()
	if err != nil {
		return err
	}
	if err := h.init.Start(); err != nil {
		return err
	}
	greeting, err := bufio.NewReader(console).ReadString('\n')
	if err != nil {
		return fmt.Errorf("the host did not boot: %w\n%s", h.halt(), &said)
	}
	var hostKey string
	h.pid, hostKey, _ = strings.Cut(greeting, " ")
	if err := os.WriteFile(h.file("known_hosts"), []byte("* "+hostKey), 0o600); err != nil {
		return errors.Join(err, h.halt())
	}
	return nil
}

// serveSSH hands each connection to an sshd of its own, as inetd does. That is how it gets into the host's network.
func (h *Host) serveSSH(ctx context.Context) {
	for {
		conn, err := h.listener.AcceptTCP()
		if err != nil {
			return
		}
		socket, err := conn.File()
		_ = conn.Close() // socket is a copy
		if err != nil {
			continue
		}
		h.serving.Go(func() {
			sshd := h.Command(ctx, "/usr/sbin/sshd", "-i", "-E", "/var/log/sshd.log")
			sshd.Stdin = socket
			sshd.Stdout = socket
			_ = sshd.Run() // it ends with 255 even when the client says goodbye
			_ = socket.Close()
		})
	}
}

// Command runs a program on the host as its root, without ssh.
func (h *Host) Command(ctx context.Context, program ...string) *exec.Cmd {
	enter := []string{"--target", h.pid, "--user", "--mount", "--pid", "--net", "--uts", "--ipc"}
	cmd := exec.CommandContext(ctx, "nsenter", append(enter, program...)...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	return cmd
}

// Inventory is the host's line in an INI inventory, under that name.
func (h *Host) Inventory(name string) string {
	return fmt.Sprintf("%s ansible_host=127.0.0.1 ansible_port=%d ansible_user=admin ansible_pipelining=true"+
		" ansible_python_interpreter=/usr/bin/python3 ansible_ssh_private_key_file=%s ansible_ssh_common_args='-o UserKnownHostsFile=%s'\n",
		name, h.listener.Addr().(*net.TCPAddr).Port, h.file("key"), h.file("known_hosts"))
}

// Close ends all that runs on the host. Nothing is left of it.
func (h *Host) Close() error {
	err := errors.Join(h.listener.Close(), h.halt())
	h.serving.Wait()
	return err
}

func (h *Host) halt() error { return errors.Join(h.power.Close(), h.init.Wait()) }
