package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// frameTime is also the wait for the first frame, so quick work shows none.
	frameTime = 120 * time.Millisecond
	spinner   = `|/-\`

	eraseLine = "\r\x1b[K"
	// A line that wrapped could not be erased, so the terminal is told to cut it off.
	wrapOff = "\x1b[?7l"
	wrapOn  = "\x1b[?7h"
)

// Progress is one line that says what is being done, and for how long. It is safe for concurrent use.
type Progress struct {
	out  io.Writer
	stop func()

	mutex   sync.Mutex
	label   string
	since   time.Time
	shown   bool
	midLine bool // other output has left the cursor after its text
}

// StartProgress shows the label on stderr until Stop, if that is a terminal. An empty label shows nothing.
func StartProgress(stderr io.Writer, label string) *Progress {
	p := &Progress{out: stderr, stop: func() {}}
	p.Set(label)
	if understandsEscapes(stderr) {
		stopping := make(chan struct{})
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			p.animate(stopping)
		}()
		p.stop = sync.OnceFunc(func() {
			close(stopping)
			<-stopped
		})
	}
	return p
}

// Set changes the label and starts its clock.
func (p *Progress) Set(label string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.label = strings.Join(strings.FieldsFunc(label, func(r rune) bool { return !unicode.IsGraphic(r) }), " ")
	p.since = time.Now()
	if p.label == "" {
		p.erase()
	}
}

// Stop erases the line for good. It may be called again.
func (p *Progress) Stop() {
	p.stop()
	p.Set("")
}

// Above returns a writer to w whose text appears above the line. Until Stop, all output must go through one.
func (p *Progress) Above(w io.Writer) io.Writer { return above{p, w} }

type above struct {
	progress *Progress
	out      io.Writer
}

func (a above) Write(text []byte) (int, error) {
	p := a.progress
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(text) > 0 {
		p.erase()
		p.midLine = text[len(text)-1] != '\n'
	}
	return a.out.Write(text)
}

func (p *Progress) animate(stopping <-chan struct{}) {
	frames := time.Tick(frameTime)
	for frame := 0; ; frame++ {
		select {
		case <-stopping:
			return
		case <-frames:
			p.draw(spinner[frame%len(spinner)])
		}
	}
}

func (p *Progress) draw(mark byte) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.label == "" || p.midLine {
		return
	}
	line := fmt.Sprintf("%c %s", mark, p.label)
	if elapsed := time.Since(p.since).Truncate(time.Second); elapsed > 0 {
		line += fmt.Sprintf(" (%s)", elapsed)
	}
	fmt.Fprint(p.out, eraseLine+wrapOff+line+wrapOn)
	p.shown = true
}

func (p *Progress) erase() {
	if p.shown {
		fmt.Fprint(p.out, eraseLine)
		p.shown = false
	}
}
