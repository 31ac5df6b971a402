package testtools

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// Terminal is a real pseudo-terminal. A program writes to TTY, and the test reads what arrives.
type Terminal struct {
	TTY *os.File

	t        testing.TB
	arriving chan string
	received string
}

// OpenTerminal opens a terminal of that width for the length of the test.
func OpenTerminal(t testing.TB, columns uint16) *Terminal {
	t.Helper()
	master, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = tty.Close(), master.Close() })
	if err := pty.Setsize(tty, &pty.Winsize{Rows: 24, Cols: columns}); err != nil {
		t.Fatal(err)
	}
	arriving := make(chan string, 1<<16) // the program is never kept waiting
	go func() {
		defer close(arriving)
		for buffer := make([]byte, 4096); ; {
			n, err := master.Read(buffer)
			if err != nil {
				return
			}
			arriving <- string(buffer[:n])
		}
	}()
	return &Terminal{TTY: tty, t: t, arriving: arriving}
}

// Await returns once the text has arrived.
func (term *Terminal) Await(text string) {
	term.t.Helper()
	for patience := time.After(time.Minute); !strings.Contains(term.received, text); {
		select {
		case more := <-term.arriving:
			term.received += more
		case <-patience:
			term.t.Fatalf("the terminal never showed %q, only %q", text, term.received)
		}
	}
}

var (
	erasedText = regexp.MustCompile(`[^\n]*\r\x1b\[K`)
	modeChange = regexp.MustCompile(`\x1b\[(\d+m|\?7[hl])`)
)

// Received returns every byte so far, and the text that a person is left with.
func (term *Terminal) Received() (raw, screen string) {
	term.t.Helper()
	const end = "\x00"
	if _, err := term.TTY.WriteString(end); err != nil {
		term.t.Fatal(err)
	}
	term.Await(end)
	term.received = strings.Replace(term.received, end, "", 1)
	raw = strings.ReplaceAll(term.received, "\r\n", "\n")
	return raw, modeChange.ReplaceAllString(erasedText.ReplaceAllString(raw, ""), "")
}
