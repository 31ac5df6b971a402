package scenario

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// publicStyleRoles are the files of testdata/debian, in the folder ansible.
func publicStyleRoles(t *testing.T) files {
	t.Helper()
	source := os.DirFS("testdata/debian")
	all := files{}
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(source, path)
		all["ansible/"+path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// Each role gets a host of its own, so that no other role's changes excuse its failures.
func TestRolesPreviewHonestlyOnAFreshDebianHost(t *testing.T) {
	testtools.Slow(t)
	for role, c := range map[string]struct {
		shown   []string
		look    string // a command for the host
		outcome []string
	}{
		"nginx": {
			shown:   []string{"Install nginx", "Allow enough connections", "Run nginx"},
			look:    `cat /etc/nginx/nginx.conf; python3 -c 'import urllib.request as r; print(r.urlopen("http://127.0.0.1:8080").read())'`,
			outcome: []string{"worker_connections 256;", "Welcome to the shop"},
		},
		"memcached": {
			shown:   []string{"Install memcached", "Keep the packaged configuration", "Restart memcached"},
			look:    "ps -o user=,args= -C memcached; ls /etc/memcached.conf.packaged",
			outcome: []string{"memcache /usr/bin/memcached -m 32"},
		},
		"accounts": {
			shown:   []string{"Add the users", "Authorise the keys", "Grant sudo", "ada"},
			look:    "id -Gn ada; cat /home/bo/.ssh/authorized_keys; sudo -lU ada; sudo -lU bo",
			outcome: []string{"ada operators", "bo@laptop", "(ALL) NOPASSWD: ALL", "bo is not allowed to run sudo"},
		},
	} {
		t.Run(role, func(t *testing.T) {
			host := testtools.DebianHost(t)
			repo := publicStyleRoles(t)
			repo["ansible/hosts.ini"] = "[web]\n" + host.Inventory("web1")
			repo["ansible/site.yml"] = strings.Replace(repo["ansible/site.yml"], "[nginx, memcached, accounts]", "["+role+"]", 1)
			w := newWorld(t, repo)
			w.serve(prodPlaybook)
			card := w.next("prod", policy.Waiting)
			w.omits(card.Plain(), "Held", "Waive")
			w.threadReads(card, c.shown...)

			w.apply(noor, card)
			run, err := w.Server.Pipeline().Store.Run(w.patient(), card.Run)
			w.must(err)
			if notShown := run.Result.ActualChanges.NotShown; len(notShown) > 0 {
				t.Errorf("not shown: %+v", notShown)
			}
			seen, err := host.Command(w.patient(), "sh", "-ec", c.look).CombinedOutput()
			w.says(string(seen), c.outcome...)
			w.must(err)

			w.checkFinds(policy.Clean, func() { w.slash(sam, "drift prod") })
			if unchecked := w.prodAsStored().Drift.Unchecked; unchecked > 0 {
				t.Errorf("the second preview has %d blind spots", unchecked)
			}
		})
	}
}
