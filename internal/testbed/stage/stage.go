package stage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/server"
	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
)

// The cast is made up. Each has the same name on GitHub and in Slack.
const (
	Mika = "mika"
	Noor = "noor"
	Sam  = "sam"
	Lee  = "lee"
)

// Channel is the id of #deploys, and DriftChannel that of #drift.
const (
	Channel      = "C01DEPLOYS"
	DriftChannel = "C01DRIFT"
)

// Cast is everyone in the configuration's people.
var Cast = []string{Mika, Noor, Sam, Lee}

// Channels are those that the bot is in.
var Channels = []fakeslack.Channel{{ID: Channel, Name: "deploys"}, {ID: DriftChannel, Name: "drift"}}

// SlackID is the member id of someone in the cast, or of a user added under that name.
func SlackID(name string) string { return "U0" + strings.ToUpper(name) }

// Stage is two stand-ins and a bot, which can be stopped and started again.
type Stage struct {
	Dir    string
	Slack  *fakeslack.Server
	GitHub *fakegithub.Server
	// Environ is the bot's environment, read when it starts.
	Environ map[string]string
	// Defaults is more pairs for the configuration's `defaults`, in YAML.
	Defaults string
	// Server is the bot, while it runs.
	Server *server.Server

	skew atomic.Int64
	stop func() error
}

// New starts the stand-ins, with their files in dir. GitHub knows the cast and any others given.
func New(dir string, others ...fakegithub.User) (s *Stage, err error) {
	s = &Stage{Dir: dir, Environ: map[string]string{
		"PLANGATE_SLACK_BOT_TOKEN":      fakeslack.BotToken,
		"PLANGATE_SLACK_APP_TOKEN":      fakeslack.AppToken,
		"PLANGATE_SLACK_SIGNING_SECRET": fakeslack.SigningSecret,
		"PLANGATE_GITHUB_TOKEN":         fakegithub.Token,
	}}
	var members []fakeslack.User
	for i, name := range Cast {
		members = append(members, fakeslack.User{ID: SlackID(name), Name: name})
		others = append(others, fakegithub.User{ID: int64(1001 + i), Login: name})
	}
	s.GitHub, err = fakegithub.Start(filepath.Join(dir, "github"), others...)
	if err != nil {
		return nil, err
	}
	s.Slack, err = fakeslack.Start(fakeslack.Options{Users: members, Channels: Channels})
	if err != nil {
		s.GitHub.Close()
		return nil, err
	}
	return s, nil
}

// Settings are the parts of the configuration that a story chooses. Each is YAML.
type Settings struct {
	Environments string // the value of `environments`, as the lines below that key
	People       string // the value of `people`; default: the cast
	Slack        string // more pairs for `slack`, such as "mode: http"
	GitHub       string // more pairs for `github`; default: a poll every 200 ms
	More         string // more top-level keys; default: sam is an admin. Unless it sets drain, that is 0
}

// ConfigFile is where Configure writes.
func (s *Stage) ConfigFile() string { return filepath.Join(s.Dir, "plangate.yaml") }

// DataDir is the bot's data_dir.
func (s *Stage) DataDir() string { return filepath.Join(s.Dir, "data") }

// Configure writes the configuration. Environments default to the repository acme/infra and #deploys.
func (s *Stage) Configure(settings Settings) error {
	if settings.People == "" {
		for _, name := range Cast {
			settings.People += fmt.Sprintf("\n  - {github: %s, slack: %s}", name, SlackID(name))
		}
	}
	if settings.GitHub == "" {
		settings.GitHub = "poll: 200ms"
	}
	if settings.More == "" {
		settings.More = "admins: [sam]"
	}
	if !strings.Contains(settings.More, "drain:") {
		settings.More += "\ndrain: 0s"
	}
	if !server.CanSandbox() && !strings.Contains(settings.More, "sandbox:") {
		settings.More += "\nsandbox: off"
	}
	text := fmt.Sprintf(`data_dir: data
listen: 127.0.0.1:0
slack: {api_url: %q, %s}
github: {api_url: %q, %s}
people: %s
%s
defaults: {repo: acme/infra, channel: %s, %s}
environments:
%s
`, s.Slack.APIURL(), settings.Slack, s.GitHub.APIURL(), settings.GitHub, settings.People, settings.More, Channel, s.Defaults, settings.Environments)
	return os.WriteFile(s.ConfigFile(), []byte(text), 0o600)
}

// Start starts the bot, and points the stand-ins' deliveries at it.
func (s *Stage) Start(ctx context.Context, log *slog.Logger) error {
	lookup := func(name string) (string, bool) {
		value, ok := s.Environ[name]
		return value, ok
	}
	bot, err := server.New(ctx, server.Options{ConfigFile: s.ConfigFile(), Lookup: lookup, Log: log, Now: s.Now})
	if err != nil {
		return err
	}
	if bot.Pipeline().Config.Slack.Mode == config.HTTPMode {
		s.Slack.DeliverOverHTTP(bot.URL())
	}
	if _, ok := lookup("PLANGATE_GITHUB_WEBHOOK_SECRET"); ok {
		s.GitHub.SendWebhooksTo(bot.URL() + "/github/webhook")
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- bot.Run(ctx) }()
	s.Server = bot
	s.stop = func() error {
		cancel()
		return <-done
	}
	return nil
}

// Stop stops the bot as SIGTERM would, if it is running.
func (s *Stage) Stop() error {
	stop := s.stop
	s.stop = nil
	if stop == nil {
		return nil
	}
	return stop()
}

// Close stops everything. It is an error if the bot asked a stand-in for what the real service would refuse.
func (s *Stage) Close() error {
	errs := []error{s.Stop()}
	for _, violation := range append(s.Slack.Violations(), s.GitHub.Violations()...) {
		errs = append(errs, errors.New(violation))
	}
	s.Slack.Close()
	s.GitHub.Close()
	return errors.Join(errs...)
}

// Now is the bot's clock. It runs like the real one, from wherever Advance has put it.
func (s *Stage) Now() time.Time { return time.Now().Add(time.Duration(s.skew.Load())) }

// Advance moves the bot's clock.
func (s *Stage) Advance(d time.Duration) { s.skew.Add(int64(d)) }
