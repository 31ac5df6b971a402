package checkup

import (
	"fmt"
	"time"
)

// Patience is how long a service may take over one answer before it counts as unreachable.
const Patience = 10 * time.Second

// Outcome is how a check ended. Only Failed makes the whole fail.
type Outcome int

const (
	Passed Outcome = iota
	Warned
	Failed
	Skipped // it could not be judged
)

// Topic is what a line is about.
type Topic string

const (
	Config     Topic = "config"
	Secrets    Topic = "secrets"
	Tools      Topic = "tools"
	Storage    Topic = "storage"
	Slack      Topic = "slack"
	Channels   Topic = "channels"
	GitHub     Topic = "github"
	Repository Topic = "repository"
	Files      Topic = "files"
	State      Topic = "state"
	People     Topic = "people"
	Approvers  Topic = "approvers"
	Schedules  Topic = "schedules"
)

// Topics is the order in which they are shown: a cause comes before its effects.
var Topics = []Topic{Config, Secrets, Tools, Storage, Slack, Channels, GitHub, Repository, Files, State, People, Approvers, Schedules}

// Line is one check. Lines that differ only in Subject are shown as one, so Text should not repeat it.
type Line struct {
	Outcome Outcome
	Topic   Topic
	Subject string // an environment, channel or person; may be empty
	Text    string // unless it passed, this ends with the fix
}

// Lines is a list of checks. It is not safe for concurrent use.
type Lines []Line

// About returns the way to add lines on one subject.
func (l *Lines) About(topic Topic, subject string) Note { return Note{l, topic, subject} }

// Note adds lines, whose text it formats as fmt.Sprintf does.
type Note struct {
	lines   *Lines
	topic   Topic
	subject string
}

func (n Note) Pass(format string, args ...any) { n.add(Passed, fmt.Sprintf(format, args...)) }
func (n Note) Warn(format string, args ...any) { n.add(Warned, fmt.Sprintf(format, args...)) }
func (n Note) Fail(format string, args ...any) { n.add(Failed, fmt.Sprintf(format, args...)) }
func (n Note) Skip(format string, args ...any) { n.add(Skipped, fmt.Sprintf(format, args...)) }

func (n Note) add(outcome Outcome, text string) {
	*n.lines = append(*n.lines, Line{outcome, n.topic, n.subject, text})
}
