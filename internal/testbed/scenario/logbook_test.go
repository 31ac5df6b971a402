package scenario

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
)

// logbook keeps the bot's log, whose entries are signals that a test can wait on.
type logbook struct {
	mutex   sync.Mutex
	entries []entry
	grown   chan struct{}
}

type entry struct {
	level   slog.Level
	message string
	attrs   map[string]slog.Value
}

func newLogbook() *logbook { return &logbook{grown: make(chan struct{})} }

func (l *logbook) Enabled(context.Context, slog.Level) bool { return true }
func (l *logbook) WithAttrs([]slog.Attr) slog.Handler       { return l }
func (l *logbook) WithGroup(string) slog.Handler            { return l }

func (l *logbook) Handle(_ context.Context, r slog.Record) error {
	e := entry{level: r.Level, message: r.Message, attrs: map[string]slog.Value{}}
	r.Attrs(func(a slog.Attr) bool {
		e.attrs[a.Key] = a.Value
		return true
	})
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.entries = append(l.entries, e)
	close(l.grown)
	l.grown = make(chan struct{})
	return nil
}

func (l *logbook) read() ([]entry, <-chan struct{}) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.entries, l.grown
}

func (l *logbook) await(ctx context.Context, wanted func(entry) bool) error {
	for seen := 0; ; {
		entries, grown := l.read()
		for ; seen < len(entries); seen++ {
			if wanted(entries[seen]) {
				return nil
			}
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return fmt.Errorf("the bot never logged what was awaited: %w", ctx.Err())
		}
	}
}

func (l *logbook) text(least slog.Level) string {
	var out strings.Builder
	entries, _ := l.read()
	for _, e := range entries {
		if e.level >= least {
			fmt.Fprintln(&out, e.level, e.message, e.attrs)
		}
	}
	return out.String()
}
