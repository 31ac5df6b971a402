package scenario

import (
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plangate/plangate/internal/testbed/stage"
)

// A limit on the size of files fails writes as a full disk does, and takes no privilege.
func TestANodeThatCannotWriteIsNotReady(t *testing.T) {
	w := newWorld(t, sample)
	w.configure(stage.Settings{Environments: strings.Replace(prodTerraform, "prod:", "prod:\n    branch: absent", 1)})
	p := w.node(nil, "serve")
	url := w.urlOf(p)
	limitTo := func(size uint64) {
		w.must(unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	ready := func(status int, body string) bool {
		return status == http.StatusOK && strings.Contains(body, "database: ok")
	}
	w.must(w.Slack.Wait(w.patient(), func() bool { return len(w.Slack.Messages(stage.Channel)) > 0 })) // its start is over
	w.readyzUntil(url, ready)
	limitTo(0)
	w.readyzUntil(url, func(status int, body string) bool {
		return status == http.StatusServiceUnavailable && strings.Contains(body, "database: not ready")
	})
	_, metrics := w.get(url + "/metrics")
	w.says(metrics, `plangate_stalled{env="",kind="database_unwritable"} 1`)
	status := w.command(nil, "status")
	status.Args = append([]string{"sh", "-c", `ulimit -f 0; exec "$@"`, "sh", status.Path}, status.Args[1:]...)
	status.Path = "/bin/sh"
	printed, err := status.Output()
	w.must(err)
	w.says(string(printed), "The database cannot be written")
	limitTo(unix.RLIM_INFINITY)
	w.readyzUntil(url, ready)
}
