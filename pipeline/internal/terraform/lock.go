package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"
)

const (
	lockRefusal = "Error acquiring the state lock"
	lockHeading = "Lock Info:"
)

// Locked reports whether a step failed because someone holds the state's lock.
func Locked(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failure.Detail, lockRefusal)
}

// LockInfo is what Terraform says of a lock that someone holds. Backends leave out what they do not know.
type LockInfo struct {
	ID        string // what force-unlock takes
	Who       string // user@host
	Operation string // such as "apply"
	Created   time.Time
}

var lockField = regexp.MustCompile(`(?m)^[ \t]+(ID|Who|Operation|Created):[ \t]*(.*?)[ \t\r]*$`)

// Two backends fill in the fields with the attempt that they refused. One names the holder's ID elsewhere, and the other nothing.
var (
	heldByHTTP     = regexp.MustCompile(`HTTP remote state already locked:\s+ID=(\S+)`)
	heldInPostgres = regexp.MustCompile(`(?i)Workspace is already locked|already locked for workspace\s+creation`)
)

// ParseLock finds the lock in the words of a refusal, such as [Error.Detail] or the answer of [Root.ProbeLock].
func ParseLock(refusal string) (lock LockInfo, found bool) {
	if heldInPostgres.MatchString(refusal) {
		return lock, false
	}
	_, fields, _ := strings.Cut(refusal, lockHeading)
	fields, _, _ = strings.Cut(fields, "Info:") // the last field, which is free text
	for _, field := range lockField.FindAllStringSubmatch(fields, -1) {
		switch value := field[2]; field[1] {
		case "ID":
			lock.ID = value
		case "Who":
			lock.Who = value
		case "Operation":
			lock.Operation = operationName(value)
		case "Created":
			lock.Created, _ = time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", value) // zero if it is not given
		}
	}
	if held := heldByHTTP.FindStringSubmatch(refusal); held != nil && held[1] != lock.ID {
		lock = LockInfo{ID: held[1]}
	}
	return lock, lock.ID != ""
}

func operationName(raw string) string {
	return strings.ToLower(strings.TrimPrefix(raw, "OperationType"))
}

// Describe says in a sentence who took the lock and when, and gives its ID.
func (l LockInfo) Describe(now time.Time) string {
	text := cmp.Or(l.Who, "Someone") + " took it"
	if !l.Created.IsZero() {
		text += " " + age(now.Sub(l.Created)) + " ago"
	}
	if l.Operation != "" {
		text += " (" + l.Operation + ")"
	}
	return text + ", and its ID is " + l.ID + "."
}

func age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%d days", d/day)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%d hours", d/time.Hour)
	case d >= 2*time.Minute:
		return fmt.Sprintf("%d minutes", d/time.Minute)
	default:
		return "a moment"
	}
}

// LockFirst moves the lock's fields to the start of a refusal, where an excerpt keeps them. It drops them if they are not the holder's.
func LockFirst(refusal string) string {
	before, after, found := strings.Cut(refusal, lockHeading)
	if !found {
		return refusal
	}
	fields, rest, _ := strings.Cut(after, "\n\n")
	if lock, named := ParseLock(refusal); !named || !strings.Contains(fields, lock.ID) {
		return before + rest
	}
	var first, others string
	for line := range strings.Lines(fields + "\n") {
		if lockField.MatchString(line) {
			first += line
		} else {
			others += line
		}
	}
	return lockHeading + "\n" + first + strings.TrimLeft(others, "\n") + "\n" + before + rest
}

// ProbeLock returns Terraform's own words, unmasked, if the state is locked, and nothing if it is free.
// No command only asks, so this is a plan that neither waits nor refreshes, and is thrown away.
func (r Root) ProbeLock(ctx context.Context, log *os.File) (holder string, err error) {
	args := append([]string{"plan", "-input=false", "-no-color", "-refresh=false", "-lock=true", "-lock-timeout=0s"}, r.varFileFlags()...)
	err = r.run(ctx, "plan", args, nil, log)
	if failure, _ := errors.AsType[*Error](err); Locked(err) {
		return LockFirst(failure.Detail), nil
	}
	return "", err
}

// HowLockEnds is for a backend whose lock lasts exactly as long as its holder, so that no command can release it.
// It is empty for any other.
func (r Root) HowLockEnds() string {
	switch backend, _ := r.chosenBackend(); backend.Type { // one that cannot be read has refused no lock
	case "local":
		return "A local state's lock ends with the process that holds it."
	case "pg":
		return "PostgreSQL's lock ends with its holder's session, which pg_locks lists with an advisory lock."
	default:
		return ""
	}
}
