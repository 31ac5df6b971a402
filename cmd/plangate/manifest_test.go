package main

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

// printedManifest runs the command, and expects its link to hold the same app as its output.
func printedManifest(t *testing.T, args ...string) (text string, app slack.Manifest) {
	t.Helper()
	status, text, advice := runPlangate(t, append([]string{"manifest"}, args...)...)
	if status != 0 {
		t.Fatalf("%q: status %d: %s", args, status, advice)
	}
	mustSucceed(t, yaml.UnmarshalWithOptions([]byte(text), &app, yaml.Strict()))
	link, err := url.Parse(regexp.MustCompile(`(?m)^https://api\.slack\.com/apps\?new_app=1&\S+$`).FindString(advice))
	mustSucceed(t, err)
	var linked slack.Manifest
	mustSucceed(t, json.Unmarshal([]byte(link.Query().Get("manifest_json")), &linked))
	if !reflect.DeepEqual(linked, app) {
		t.Errorf("the link holds %+v, and the output %+v", linked, app)
	}
	return text, app
}

func leaveEveryConfiguration(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PLANGATE_CONFIG", "")
}

func TestManifestInDeployIsTheDefault(t *testing.T) {
	leaveEveryConfiguration(t)
	shipped, err := os.ReadFile(filepath.Join(testtools.Root(), "deploy", "slack-manifest.yaml"))
	mustSucceed(t, err)
	text, app := printedManifest(t)
	if text != string(shipped) {
		t.Errorf("run `plangate manifest > deploy/slack-manifest.yaml`, which prints:\n%s", text)
	}
	if !app.Settings.SocketModeEnabled || app.Settings.Interactivity.RequestUrl != "" {
		t.Errorf("it is not for Socket Mode:\n%s", text)
	}
}

func TestManifestForHTTP(t *testing.T) {
	leaveEveryConfiguration(t)
	const base = "https://gate.example.com/a+b"
	want, app := printedManifest(t, "--url", base+"/")
	if app.Settings.SocketModeEnabled || app.Features.SlashCommands[0].Url != base+"/slack/commands" ||
		app.Settings.Interactivity.RequestUrl != base+"/slack/interactions" || app.Settings.EventSubscriptions.RequestUrl != base+"/slack/events" {
		t.Errorf("it is not for HTTP mode at %s:\n%s", base, want)
	}
	wantOneMessage(t, []string{"manifest", "--mode", "http"}, "add --url")
	wantOneMessage(t, []string{"manifest", "--mode", "socket", "--url", base}, "no use in Socket Mode")
	wantOneMessage(t, []string{"manifest", "--mode", "rtm"}, "--mode", "socket http")
	for _, bad := range []string{"gate.example.com", "http://gate.example.com", "https://me:pw@gate.example.com", base + "?a=b"} {
		wantOneMessage(t, []string{"manifest", "--url", bad}, "--url must be https://HOST")
	}

	mustSucceed(t, os.WriteFile("plangate.yaml", []byte(`data_dir: data
slack: {mode: http}
people: [{github: mika, slack: U1}, {github: noor, slack: U2}]
defaults: {repo: acme/infra, channel: C1}
environments:`+prodEnvironment), 0o600))
	wantOneMessage(t, []string{"manifest"}, "add --url")
	wantOneMessage(t, []string{"manifest", "--mode", "socket"}, "slack.mode is http")
	if got, _ := printedManifest(t, "--url", base); got != want {
		t.Errorf("with the configuration, it is:\n%s", got)
	}
}

func TestManifestWithABadConfiguration(t *testing.T) {
	leaveEveryConfiguration(t)
	wantOneMessage(t, []string{"manifest", "--config", "plangate.yaml"}, "there is no configuration at plangate.yaml")
	mustSucceed(t, os.WriteFile("plangate.yaml", []byte("data_dir: data\nslak: {}\n"), 0o600))
	wantOneMessage(t, []string{"manifest"}, "plangate.yaml:2", "slak")
}
