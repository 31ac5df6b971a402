package demo

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

var chromiumFlags = []string{
	"--headless", "--remote-debugging-pipe", "--window-size=1400,1000", "--disable-gpu", "--no-first-run", "--password-store=basic",
	// It can reach nothing but the demo.
	"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic",
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
	"--disable-dev-shm-usage", // a container's /dev/shm is too small
}

// devTools speaks Chromium's protocol to one tab: JSON messages that each end in a zero byte.
type devTools struct {
	t                 *testing.T
	commands, answers *os.File
	reader            *bufio.Reader
	session           string
	lastID            int
	loaded            bool
}

// params is a JSON object, whose shape each method sets.
type params map[string]any

func startChromium(t *testing.T) *devTools {
	home := t.TempDir()
	cmd := exec.Command(testtools.Program(t, "chromium"), append([]string{"--user-data-dir=" + home}, chromiumFlags...)...)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root with one
	}
	theirCommands, commands, err1 := os.Pipe()
	answers, theirAnswers, err2 := os.Pipe()
	log, err3 := os.Create(filepath.Join(t.TempDir(), "chromium.log"))
	tab := &devTools{t: t, commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	tab.must(errors.Join(err1, err2, err3))
	cmd.Env, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}, log
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirCommands, theirAnswers}, &syscall.SysProcAttr{Setpgid: true}
	tab.must(errors.Join(cmd.Start(), theirCommands.Close(), theirAnswers.Close(), log.Close()))
	t.Cleanup(func() {
		// The end of its commands makes it shut down, and take its temporary files with it.
		stuck := time.AfterFunc(patience, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
		defer stuck.Stop()
		_, _, _ = commands.Close(), cmd.Wait(), answers.Close()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // a straggler would write to the profile as it is removed
		if said, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("Chromium said:\n%s", said)
		}
	})

	target := call[struct{ TargetID string }](tab, "Target.createTarget", params{"url": "about:blank"})
	tab.session = call[struct{ SessionID string }](tab, "Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		tab.send(domain+".enable", params{})
	}
	return tab
}

func (tab *devTools) must(err error) {
	tab.t.Helper()
	if err != nil {
		tab.t.Fatal(err)
	}
}

func call[Result any](tab *devTools, method string, p params) (result Result) {
	tab.t.Helper()
	tab.must(json.Unmarshal(tab.send(method, p), &result))
	return result
}

// send returns the command's result.
func (tab *devTools) send(method string, p params) json.RawMessage {
	tab.t.Helper()
	tab.lastID++
	command, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params"`
	}{tab.lastID, tab.session, method, p})
	tab.must(err)
	_, err = tab.commands.Write(append(command, 0))
	tab.must(err)
	for {
		if m := tab.receive(); m.Error != nil {
			tab.t.Fatalf("%s: %s", method, m.Error)
		} else if m.ID == tab.lastID {
			return m.Result
		}
	}
}

type devToolsMessage struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

// receive fails the test on a script's error, an alert, and whatever the page's content policy had to block.
func (tab *devTools) receive() (m devToolsMessage) {
	tab.t.Helper()
	tab.must(tab.answers.SetReadDeadline(time.Now().Add(2 * patience)))
	text, err := tab.reader.ReadBytes(0)
	tab.must(err)
	tab.must(json.Unmarshal(text[:len(text)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		tab.loaded = true
	case "Runtime.exceptionThrown", "Page.javascriptDialogOpening":
		tab.t.Fatalf("%s: %s", m.Method, m.Params)
	case "Log.entryAdded":
		var log struct{ Entry struct{ Source, Text string } }
		if tab.must(json.Unmarshal(m.Params, &log)); log.Entry.Source == "security" {
			tab.t.Error(log.Entry.Text)
		}
	}
	return m
}

func (tab *devTools) navigate(url string) {
	tab.t.Helper()
	tab.loaded = false
	for tab.send("Page.navigate", params{"url": url}); !tab.loaded; {
		tab.receive()
	}
}

// evaluate calls a JavaScript function in the page, and waits for its result.
func evaluate[Value any](tab *devTools, function string, args ...any) (value Value) {
	tab.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	tab.must(err)
	answer := call[struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}](tab, "Runtime.evaluate", params{"expression": "(" + function + ")(..." + string(list) + ")", "awaitPromise": true, "returnByValue": true})
	if answer.ExceptionDetails != nil {
		tab.t.Fatal(answer.ExceptionDetails.Exception.Description)
	}
	if answer.Result.Value != nil {
		tab.must(json.Unmarshal(answer.Result.Value, &value))
	}
	return value
}
