package main

import (
	"encoding/json"
	"net/url"
	"reflect"
	"regexp"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/slack-go/slack"
)

// printedManifest runs the command, and expects its link to hold the same app as its output.
func printedManifest(t *testing.T, args ...string) (text string, app slack.Manifest) {
	t.Helper()
	status, text, advice := runPlangate(t, "", append([]string{"manifest"}, args...)...)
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

func TestManifestAndItsLink(t *testing.T) {
	t.Setenv("PLANGATE_CONFIG", "")
	text, app := printedManifest(t)
	if !app.Settings.SocketModeEnabled || app.Settings.Interactivity.RequestUrl != "" {
		t.Errorf("it is not for Socket Mode:\n%s", text)
	}

	const base = "https://gate.example.com/a+b"
	text, app = printedManifest(t, "--url", base+"/")
	if app.Settings.SocketModeEnabled || app.Features.SlashCommands[0].Url != base+"/slack/commands" ||
		app.Settings.Interactivity.RequestUrl != base+"/slack/interactions" || app.Settings.EventSubscriptions.RequestUrl != base+"/slack/events" {
		t.Errorf("it is not for HTTP mode at %s:\n%s", base, text)
	}
}
