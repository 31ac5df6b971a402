package scenario

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"sync"
	"testing"

	"github.com/plangate/plangate/internal/testtools"
	"github.com/plangate/plangate/policy"
)

const sshdConfig = `HostKey $HOST/host_key
AuthorizedKeysFile $HOST/authorized_keys
AuthenticationMethods publickey
StrictModes no
PermitUserRC no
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

const keyAndNode = `
resource "tls_private_key" "deploy" {
  algorithm = "ED25519"
}
resource "terraform_data" "node" {
  input = "127.0.0.1"
  provisioner "local-exec" {
    command = "echo '${tls_private_key.deploy.public_key_openssh}' > $HOST/authorized_keys"
  }
}
output "private_key" {
  value     = tls_private_key.deploy.private_key_openssh
  sensitive = true
}
output "nodes" {
  value = { web1 = { host = terraform_data.node.output, port = %d, user = %q, groups = ["web"] } }
}
`

const ansibleOverSSH = `[defaults]
private_key_file = id_ed25519
remote_tmp = $HOST/tmp
[ssh_connection]
pipelining = true
transfer_method = piped
ssh_args = -F /dev/null -o IdentitiesOnly=yes -o IdentityAgent=none -o UserKnownHostsFile=$HOST/known_hosts
`

func TestARealSSHHostWithItsKeyFromATerraformOutput(t *testing.T) {
	w := newWorld(t, sample)
	port, login := w.startSSHD()
	const recordArrival = `    - name: Record the arrival
      ansible.builtin.shell: {cmd: 'echo "${SSH_CONNECTION##* }" > $HOST/port', creates: $HOST/port}
`
	w.merge(mika, "Add a node", files{
		"terraform/node.tf":          fmt.Sprintf(keyAndNode, port, login),
		"ansible/ansible.cfg":        ansibleOverSSH,
		"ansible/group_vars/web.yml": `ansible_python_interpreter: "{{ ansible_playbook_python }}"`,
		"ansible/site.yml":           play(recordArrival),
	})
	w.serve(prodTerraform + `    env: {TF_CLI_CONFIG_FILE: "$PROVIDERS"}
    ansible: {dir: ansible, inventory_from_output: nodes, files_from_outputs: {id_ed25519: private_key}}
`)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "tls_private_key.deploy", "Not previewed: the whole playbook")
	w.threadReads(w.apply(noor, card), "Log of the apply", "Applied.")
	w.inState("prod", "node", "127.0.0.1")
	w.onHost("port", fmt.Sprintln(port))
	w.says(w.readIfThere(w.hostFile("sshd.log")), "Accepted publickey for "+login+" from 127.0.0.1")
	key := strings.Split(w.outputInState("prod", "private_key"), "\n")[4] // a line that holds the private half
	w.keepsSecret(key)

	// Now the preview needs the key too.
	w.merge(mika, "Greet", files{"ansible/site.yml": play(writes("motd", "hello"))})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Write motd (web1)")
	w.onHost("web1-motd", "")
	w.keepsSecret(key)
	w.threadReads(w.apply(noor, card), "1 predicted")
	w.onHost("web1-motd", "hello")
	w.keepsSecret(key)
}
