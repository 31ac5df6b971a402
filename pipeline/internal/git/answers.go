package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// These bound what a mirror remembers, in bytes.
const (
	longestAnswer = 128 << 10
	allAnswers    = 1 << 20
)

// answers are what git has said of objects that were named by their ids, and so cannot change. A run asks much
// that the look before it asked, and the runs of one merge all ask the same.
type answers struct {
	mu         sync.Mutex
	byQuestion map[string]string
	size       int
}

// recall never answers for a damaged mirror, whose callers have to learn of that.
func (m *Mirror) recall(question string) (answer string, known bool) {
	m.answers.mu.Lock()
	answer, known = m.answers.byQuestion[question]
	m.answers.mu.Unlock()
	return answer, known && !m.Damaged()
}

func (a *answers) keep(question, answer string) {
	size := len(question) + len(answer)
	if size > longestAnswer {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byQuestion == nil || a.size+size > allAnswers {
		a.byQuestion = map[string]string{}
		a.size = 0
	}
	a.byQuestion[question] = answer
	a.size += size
}

func (a *answers) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.byQuestion = nil
}

// isShallow reports whether a fetch can still give a commit more history.
func (m *Mirror) isShallow() bool {
	_, err := os.Stat(filepath.Join(m.dir, "shallow"))
	return err == nil
}

// lookUp runs a command that names commits by their ids, unless it has succeeded before. A failure may not last.
func (m *Mirror) lookUp(ctx context.Context, args ...string) (string, error) {
	question := strings.Join(args, "\x00")
	if answer, known := m.recall(question); known && ctx.Err() == nil {
		return answer, nil
	}
	c := m.command(ctx, exactPaths, args...)
	answer, err := c.text()
	if err == nil && c.stderr.Len() == 0 && !m.isShallow() {
		m.answers.keep(question, answer)
	}
	return answer, err
}
