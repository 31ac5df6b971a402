package scenario

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"os/user"
	"sync"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

const sshdConfig = `HostKey $HOST/host_key
AuthorizedKeysFile $HOST/authorized_keys
AuthenticationMethods publickey
StrictModes no
PermitUserRC no
Subsystem sftp internal-sftp
`

// asOrdinaryUser is for root, to whom sshd would demand an account and a folder that a fresh machine lacks.
// In namespaces of its own, sshd sees the passwd file $0 and runs as its one user. The machine sees neither.
const asOrdinaryUser = `mount --bind "$0" /etc/passwd && exec unshare --map-user=4242 --map-group=4242 "$@"`

// startSSHD serves the real sshd on a free loopback port, to whoever has a key in $HOST/authorized_keys.
// Each connection is handed to an sshd of its own, as inetd does it, so the port is ours and ready from the start.
func (w *world) startSSHD() (port int, login string) {
	w.t.Helper()
	w.runOnHost("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "host_key")
	w.putOnHost("known_hosts", "* "+w.readIfThere(w.hostFile("host_key.pub")))
	w.putOnHost("sshd_config", sshdConfig)
	sshd := []string{testtools.Program(w.t, "sshd"), "-i", "-f", w.hostFile("sshd_config"), "-E", w.hostFile("sshd.log")}
	me, err := user.Current()
	w.must(err)
	if login = me.Username; os.Geteuid() == 0 {
		login = "deploy"
		w.putOnHost("passwd", login+":x:4242:4242::$HOST:/bin/sh\n")
		sshd = append([]string{"unshare", "--mount", "sh", "-c", asOrdinaryUser, w.hostFile("passwd")}, sshd...)
	}
	w.runOnHost(sshd[0], append(sshd[1:], "-t")...)

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	w.must(err)
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			serving.Go(func() { w.handOver(conn, sshd) })
		}
	})
	w.t.Cleanup(func() {
		_ = listener.Close() // only to end the loop above
		if serving.Wait(); w.t.Failed() {
			w.t.Log(w.readIfThere(w.hostFile("sshd.log")))
		}
	})
	return listener.Addr().(*net.TCPAddr).Port, login
}

func (w *world) handOver(conn *net.TCPConn, server []string) {
	socket, err := conn.File()
	if _ = conn.Close(); err != nil { // socket is a copy
		w.t.Error(err)
		return
	}
	cmd := exec.CommandContext(w.t.Context(), server[0], server[1:]...)
	cmd.Stdin, cmd.Stdout = socket, socket
	_ = cmd.Run() // sshd ends with 255 even when the client says goodbye; its log tells more
	_ = socket.Close()
}

// outputInState reads a string output from the state file.
func (w *world) outputInState(env, name string) (value string) {
	w.t.Helper()
	var state struct {
		Outputs map[string]struct{ Value json.RawMessage }
	}
	w.must(json.Unmarshal([]byte(w.readIfThere(w.stateFile(env))), &state))
	w.must(json.Unmarshal(state.Outputs[name].Value, &value))
	return value
}
