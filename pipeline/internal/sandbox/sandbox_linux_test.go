package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// layout is a machine in a folder. The key and the tools' folder lie behind links.
func layout(t testing.TB) (top string, p *Policy) {
	top = t.TempDir()
	for _, file := range []string{
		"data/plangate.db", "data/work/prod/repo/main.tf", "data/work/prod/scratch/log", "data/work/stg/repo/main.tf", "data/cache/prod/provider",
		"disk/seal.key", "disk/other", "conf/plangate.yaml", "home/.ssh/config", "venv/bin/tool", "venv/lib/site.py", "links/other", "host/motd",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(top, file)), 0o700))
		must(t, os.WriteFile(filepath.Join(top, file), []byte("text\n"), 0o600))
	}
	must(t, os.Symlink("../disk/seal.key", top+"/data/seal.key"))
	must(t, os.Symlink("../venv", top+"/links/current"))
	Hide(top+"/data", top+"/conf/plangate.yaml")
	return top, &Policy{
		Hidden: Hidden(top + "/data"), Programs: Programs(nil, []string{"PATH=" + top + "/links/current/bin"}), Homes: []string{top + "/home"},
		Own: []string{top + "/data/work/prod/repo"}, Plain: []string{top + "/data/work/prod/scratch"}, Readable: []string{top + "/data/cache/prod"},
	}
}

func shell(t testing.TB, p *Policy, dir, script string) (output string, err error) {
	var text bytes.Buffer
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = dir
	cmd.Stdout = &text
	cmd.Stderr = &text
	must(t, p.Start(cmd))
	err = cmd.Wait()
	return text.String(), err
}

func TestWhatEachPhaseCanDo(t *testing.T) {
	const never, afterApproval, always = 0, 1, 2
	for script, when := range map[string]int{
		"cat data/seal.key":                                  never,
		"cat disk/seal.key":                                  never,
		"cat conf/plangate.yaml":                             never,
		"cat data/work/stg/repo/main.tf":                     never,
		"ls data":                                            never,
		"echo >> data/plangate.db":                           never,
		"mv data host/data":                                  never,
		"ln data/plangate.db host/db":                        never,
		"ln -s ../disk/seal.key host/key; cat host/key":      never,
		"echo > data/cache/prod/provider":                    never,
		"rm -r data/work/prod/repo":                          never,
		"ln -s /etc/passwd data/work/prod/scratch/link":      never,
		"ln -s /etc/passwd host/l; mv host/l data/*/prod/s*": never,
		"cat /proc/$PPID/environ":                            never,
		"true < /proc/$PPID/mem":                             never,
		"cat /proc/$PPID/root$PWD/disk/seal.key":             never,

		"echo >> home/.ssh/config":  afterApproval,
		"echo > home/.terraformrc":  afterApproval,
		"echo >> venv/bin/tool":     afterApproval,
		"echo > venv/bin/terraform": afterApproval,
		"echo >> venv/lib/site.py":  afterApproval,
		"rm links/current":          afterApproval,

		"cat home/.ssh/config disk/other data/cache/prod/provider; ls conf": always,
		"echo > host/new; mv host/new host/motd; echo > /dev/null":          always,
		"cd data/work/prod; ln -s main.tf repo/link; echo > scratch/plan":   always,
	} {
		t.Run(script, func(t *testing.T) {
			for phase, allowed := range map[string]bool{"no sandbox": true, "apply": when >= afterApproval, "preview": when == always} {
				top, p := layout(t)
				p = map[string]*Policy{"apply": p.Approved(), "preview": p}[phase]
				if output, err := shell(t, p, top, script); (err == nil) != allowed {
					t.Errorf("%s: want allowed = %t, got %v: %s", phase, allowed, err, output)
				}
			}
		})
	}
}

func TestAToolGetsItsEnvironmentAndNoDescriptorOfTheStep(t *testing.T) {
	top, p := layout(t)
	t.Setenv("GREETING", "hello")
	output, err := shell(t, p, top, `echo "$GREETING"; [ ! -e /proc/$$/fd/3 ]; [ ! -e /proc/$$/fd/4 ]`)
	if err != nil || output != "hello\n" {
		t.Errorf("%q, %v", output, err)
	}
	if err := p.Start(exec.Command(top + "/missing")); err == nil || !strings.Contains(err.Error(), top+"/missing: no such file") {
		t.Errorf("a missing program: %v", err)
	}
}

func TestASocketBesideAHiddenFileCanBeReached(t *testing.T) {
	top, p := layout(t)
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	must(t, err)
	defer func() { _ = syscall.Close(fd) }()
	t.Chdir(top)
	must(t, syscall.Bind(fd, &syscall.SockaddrUnix{Name: "conf/agent"}))
	must(t, syscall.Listen(fd, 1))
	if output, err := shell(t, p, top, fmt.Sprintf("DIAL=conf/agent %q", self(t))); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func self(t *testing.T) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

// TestMain lets the test program stand for a tool that connects to a socket.
func TestMain(m *testing.M) {
	socket := os.Getenv("DIAL")
	if socket == "" {
		os.Exit(m.Run())
	}
	fd, _ := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) // Connect fails too, then
	if err := syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket}); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func TestWhereAStateMayLie(t *testing.T) {
	top, p := layout(t)
	for state, refusedFor := range map[string]string{
		"prod.tfstate":                      "",
		"host/state":                        "",
		"home/infra/prod.tfstate":           "",
		"home/.local/state/tf/prod.tfstate": "",
		"home/.bashrc":                      "home",
		"home/notes":                        "home",
		"home/.ssh/config.d/prod.tfstate":   "home",
		"data/state/prod.tfstate":           "data",
		"venv/bin/prod.tfstate":             "links/current/bin",
	} {
		err := p.CheckState(filepath.Join(top, state))
		if (err == nil) != (refusedFor == "") || err != nil && !strings.Contains(err.Error(), "lies in "+filepath.Join(top, refusedFor)+",") {
			t.Errorf("%s: %v", state, err)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	top, p := layout(b)
	for name, p := range map[string]*Policy{"off": nil, "on": p} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := shell(b, p, top, "true")
				must(b, err)
			}
		})
	}
}
