package ansible

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// flaky is a host that is down while the file {{ out }}/NAME.down exists: its connection then goes to a closed port.
const flaky = ` ansible_host=127.0.0.1 ansible_port=1 ansible_python_interpreter="{{ ansible_playbook_python }}"` +
	` ansible_connection="{{ 'ssh' if (out ~ '/' ~ inventory_hostname ~ '.down') is file else 'local' }}"` + "\n"

const (
	marks    = "    - {name: Mark, ansible.builtin.copy: {dest: '{{ out }}/{{ inventory_hostname }}', content: x}}\n"
	dropsOut = "    - {name: Drop out, ansible.builtin.raw: 'touch {{ out }}/web2.down', when: inventory_hostname == 'web2'}\n"
	pings    = "    - {name: Ping, ansible.builtin.ping: {}}\n"
)

// newFleet has three hosts, and a playbook for each text.
func newFleet(t *testing.T, binary string, playbooks ...string) fixture {
	t.Helper()
	testtools.Slow(t)
	testtools.Program(t, "ssh")
	f := newFixture(t, map[string]string{"inventory.ini": "[web]\nweb1" + flaky + "web2" + flaky + "web3" + flaky, "site.yml": playbooks[0]})
	f.Binary = binary
	for i, text := range playbooks[1:] {
		name := fmt.Sprintf("then%d.yml", i)
		writeFiles(t, f.Root, map[string]string{name: text})
		f.Args = slices.Insert(f.Args, 3+i, name)
	}
	return f
}

func onWebWith(keyword string) string {
	return strings.Replace(onWeb, "  tasks:", "  "+keyword+"\n  tasks:", 1)
}

func wantHosts(t *testing.T, title string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %q, want %q", title, got, want)
	}
}

func TestHostsThatAreDownAreLeftOutEvenIfTheyComeBack(t *testing.T) {
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
		f := newFleet(t, binary, onWebWith("serial: 1")+marks+"- hosts: localhost\n  gather_facts: false\n  tasks:\n"+marks)
		writeFiles(t, f.out, map[string]string{"web1.down": "", "web2.down": ""})
		preview, err := f.CheckFleet(t.Context(), []string{"departed"})
		must(t, err)
		if preview.Problem != "" {
			t.Fatalf("%s: %s", preview.Problem, preview.Error)
		}
		wantHosts(t, "left out", preview.LeftOut, "web1", "web2")
		wantHosts(t, "reached", preview.Hosts, "localhost", "web3")
		wantText(t, preview.WhyLeftOut, "web1 is unreachable", "web2 is unreachable")

		if again, _ := f.RecheckFleet(t.Context(), []string{"web1"}); again.Problem == "" {
			t.Error("the recheck went on past a host at which the playbook stops")
		}

		must(t, os.Remove(filepath.Join(f.out, "web1.down")))
		result, behind, err := f.ApplyFleet(t.Context(), preview, preview.LeftOut, io.Discard)
		must(t, err)
		wantHosts(t, "behind", behind, "web1", "web2")
		if result.Problem != "" || f.wrote("web1") || !f.wrote("web3") || !f.wrote("localhost") {
			t.Errorf("the apply did not cover just the other hosts: %+v", result)
		}
	})
}

func TestAFleetThatIsAllDownIsReachedByNoPreview(t *testing.T) {
	f := newFleet(t, testtools.Program(t, "ansible-playbook"), onWebWith("serial: 2")+marks)
	writeFiles(t, f.out, map[string]string{"web1.down": "", "web2.down": "", "web3.down": ""})
	preview, err := f.CheckFleet(t.Context(), nil)
	must(t, err)
	if preview.Problem != policy.NoHostReached {
		t.Errorf("the problem is %q", preview.Problem)
	}
	wantHosts(t, "left out", preview.LeftOut)
	wantText(t, preview.Error, "web1 is unreachable", "web3 is unreachable")
}

func TestAHostWhoseDelegateIsDownIsLeftOutInItsName(t *testing.T) {
	const drains = "    - {name: Drain, ansible.builtin.ping: {}, delegate_to: balancer, when: inventory_hostname == 'web1'}\n"
	f := newFleet(t, testtools.Program(t, "ansible-playbook"), onWeb+drains+pings)
	writeFiles(t, f.Root, map[string]string{
		"inventory.ini": "balancer ansible_host=127.0.0.1 ansible_port=1 ansible_connection=ssh\n" + oneHost + "web2" + local,
	})
	preview, err := f.CheckFleet(t.Context(), nil)
	must(t, err)
	wantHosts(t, "left out", preview.LeftOut, "web1")
	wantText(t, preview.WhyLeftOut, "web1 needs balancer, which is unreachable")
}

func TestAHostThatDropsOutFailsTheApplyOnlyIfOthersDidNotFinish(t *testing.T) {
	const fails = "    - {name: Fail, ansible.builtin.raw: 'false', when: inventory_hostname == 'web1'}\n"
	for name, c := range map[string]struct {
		playbooks []string
		applied   bool
	}{
		"in a plain play":        {[]string{onWeb + dropsOut + marks}, true},
		"in an earlier playbook": {[]string{onWeb + dropsOut + pings, onWeb + marks}, true},
		"in a batch of one":      {[]string{onWebWith("serial: 1") + dropsOut + marks}, false},
		"under any_errors_fatal": {[]string{onWebWith("any_errors_fatal: true") + dropsOut + pings + marks}, false},
		"beside a real failure":  {[]string{onWeb + dropsOut + fails + marks}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
				f := newFleet(t, binary, c.playbooks...)
				result, behind, err := f.ApplyFleet(t.Context(), policy.Preview{}, nil, io.Discard)
				must(t, err)
				wantHosts(t, "behind", behind, "web2")
				if othersDone := f.wrote("web1") && f.wrote("web3"); othersDone != c.applied || (result.Problem == "") != c.applied {
					t.Errorf("the others are done: %t; the problem is %q: %s", othersDone, result.Problem, result.Error)
				}
			})
		})
	}
}
