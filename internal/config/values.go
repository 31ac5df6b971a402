package config

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Duration is written as 30s, 90m, 24h or 7d.
type Duration time.Duration

var days = regexp.MustCompile(`^(\d{1,4})d(.*)$`)

func daysInHours(spelled string) string {
	m := days.FindStringSubmatch(spelled)
	if m == nil {
		return spelled
	}
	n, _ := strconv.Atoi(m[1])
	return fmt.Sprintf("%dh%s", n*24, m[2])
}

// UnmarshalText adds days to the units that Go knows.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(daysInHours(string(text)))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a length of time: write it with a unit, such as 30s, 90m, 24h or 7d", text)
	}
	*d = Duration(parsed)
	return nil
}

// Login is a GitHub login, in lower case.
type Login string

var loginShape = regexp.MustCompile(`^@?[A-Za-z0-9][\w-]*$`)

// UnmarshalText takes @Login as login.
func (l *Login) UnmarshalText(text []byte) error {
	*l = Login(strings.ToLower(strings.TrimPrefix(string(text), "@")))
	return expect(loginShape, string(text), "%q is not a GitHub login; for several, write a list: [one, two]")
}

// SlackID is a member's id.
type SlackID string

var slackIDShape = regexp.MustCompile(`^[UW][A-Z0-9]+$`)

// UnmarshalText refuses names, which anyone can take.
func (s *SlackID) UnmarshalText(text []byte) error {
	*s = SlackID(text)
	return expect(slackIDShape, string(text), "%q is not a Slack member id, such as U01AAAAAAAA: use Copy member ID in their profile")
}

// Channel is a channel's id or #name.
type Channel string

var channelShape = regexp.MustCompile(`^([CG][A-Z0-9]+|#\S+)$`)

// UnmarshalText checks the shape.
func (c *Channel) UnmarshalText(text []byte) error {
	*c = Channel(text)
	return expect(channelShape, string(text), `%q is not a channel: give its id, such as C01DDDDDDDD, or its "#name" in quotes`)
}

// Repo is owner/name.
type Repo string

var repoShape = regexp.MustCompile(`^(?:(?:https?|ssh|git)://[^/]+/|[\w-]+@[^:/]+:|github\.com[:/])?([\w-][\w.-]*/[\w.-]*?\w[\w.-]*?)(?:\.git)?/?$`)

// UnmarshalText also takes the repository's URL.
func (r *Repo) UnmarshalText(text []byte) error {
	m := repoShape.FindSubmatch(text)
	if m == nil {
		return errors.New("that is not a repository: write it as owner/name")
	}
	*r = Repo(m[1])
	return nil
}

// RepoPath is a clean path from the top of the repository.
type RepoPath string

// UnmarshalText takes ./dir/ as dir.
func (p *RepoPath) UnmarshalText(text []byte) error {
	if !filepath.IsLocal(string(text)) {
		return fmt.Errorf("%q is not a path inside the repository: write it from the top, and use . for the top itself", text)
	}
	*p = RepoPath(path.Clean(string(text)))
	return nil
}

// Join resolves a file named relative to p. It is not inside the repository if it is absolute or climbs out.
func (p RepoPath) Join(file string) (joined string, inside bool) {
	joined = path.Join(string(p), file)
	return joined, !path.IsAbs(file) && filepath.IsLocal(joined)
}

// BaseURL is an API's address, ending in a slash.
type BaseURL string

// UnmarshalText adds the slash that the clients rely on.
func (b *BaseURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	if err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("that is not an API's address: write it as https://HOST/PATH/, with no credentials")
	}
	*b = BaseURL(strings.TrimSuffix(string(text), "/") + "/")
	return nil
}

// SlackMode is how Slack delivers clicks.
type SlackMode string

// Socket Mode needs no inbound port.
const (
	SocketMode SlackMode = "socket"
	HTTPMode   SlackMode = "http"
)

// UnmarshalText checks the choice.
func (m *SlackMode) UnmarshalText(text []byte) error { return choose(m, text) }

func (SlackMode) choices() []string { return []string{string(SocketMode), string(HTTPMode)} }

// UnknownAuthors is what a contributor with no account does to a run.
type UnknownAuthors string

const (
	warnOfUnknown UnknownAuthors = "warn"
	holdUnknown   UnknownAuthors = "hold"
)

// UnmarshalText checks the choice.
func (u *UnknownAuthors) UnmarshalText(text []byte) error { return choose(u, text) }

func (UnknownAuthors) choices() []string { return []string{string(warnOfUnknown), string(holdUnknown)} }

// Queue names the nodes that run an environment's tools.
type Queue string

// DefaultQueue is worked by every node that serves.
const DefaultQueue Queue = "default"

var queueShape = regexp.MustCompile(`^[a-z0-9]+([_-][a-z0-9]+){0,7}$`)

// UnmarshalText keeps to what the job queue takes, and off the names of our own queues.
func (q *Queue) UnmarshalText(text []byte) error {
	*q = Queue(text)
	if len(text) > 60 || strings.HasPrefix(string(text), "plangate-") {
		return fmt.Errorf("%q is too long, or starts with plangate-, which is reserved", text)
	}
	return expect(queueShape, string(text), "%q is not a queue's name: use lower-case letters and digits, with - or _ between them")
}

// Secret is a value that stays out of logs and records, however it is printed.
type Secret string

func (Secret) String() string { return "***" }

// MarshalText hides the value.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// choice is a value that is one of a few words.
type choice interface{ choices() []string }

func choose[T interface {
	~string
	choice
}](into *T, text []byte) error {
	*into = T(strings.ToLower(string(text)))
	if choices := (*into).choices(); !slices.Contains(choices, string(*into)) {
		return fmt.Errorf("%q is not one of %v", text, choices)
	}
	return nil
}

func expect(shape *regexp.Regexp, text, complaint string) error {
	if !shape.MatchString(text) {
		return fmt.Errorf(complaint, text)
	}
	return nil
}
