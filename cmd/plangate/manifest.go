package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/bot"
	"github.com/plangate/plangate/internal/config"
)

func manifestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "manifest",
		Short: "Print the Slack app's manifest, and a link that creates the app",
		Long: `Print the manifest of the Slack app, with only the scopes that plangate uses. The manifest goes to standard
output, and a link that creates the app from it to standard error.

The mode is the configuration's slack.mode. Without a configuration it is Socket Mode, or HTTP if you give --url.`,
		Example: `  plangate manifest
  plangate manifest --mode http --url https://plangate.example.com > manifest.yaml`,
		Args: cobra.NoArgs,
	}
	file := addConfigFlag(cmd)
	mode := cmd.Flags().String("mode", "", "how Slack delivers clicks: `MODE` is socket or http")
	address := cmd.Flags().String("url", "", "for HTTP mode, the public `URL` at which Slack reaches plangate")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		chosen, err := manifestMode(file, *mode)
		if err != nil {
			return err
		}
		if err := checkPublicURL(chosen, *address); err != nil {
			return err
		}
		return printManifest(cmd, *address)
	}
	cmd.AddCommand(githubManifestCommand())
	return cmd
}

// manifestMode is empty if neither the flag nor a configuration chooses one.
func manifestMode(file *configFlag, flag string) (mode config.SlackMode, err error) {
	if flag != "" {
		if err := mode.UnmarshalText([]byte(flag)); err != nil {
			return "", fmt.Errorf("--mode: %w", err)
		}
	}
	named := file.named() != ""
	if _, err := os.Lstat("plangate.yaml"); !named && errors.Is(err, fs.ErrNotExist) {
		return mode, nil
	}
	c, err := file.load()
	if err != nil {
		return "", err
	}
	if mode != "" && mode != c.Slack.Mode {
		return "", fmt.Errorf("the configuration's slack.mode is %s, so an app for %s would have dead buttons: change it, or drop --mode", c.Slack.Mode, mode)
	}
	return c.Slack.Mode, nil
}

func checkPublicURL(mode config.SlackMode, address string) error {
	switch {
	case address == "" && mode == config.HTTPMode:
		return errors.New("in HTTP mode Slack needs plangate's public address: add --url https://HOST")
	case address == "":
		return nil
	case mode == config.SocketMode:
		return errors.New("--url has no use in Socket Mode: drop it, or set slack.mode to http")
	case !isPublicURL(address):
		return errors.New("--url must be https://HOST or https://HOST/PATH, with no credentials or query: Slack calls only HTTPS")
	default:
		return nil
	}
}

func isPublicURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "https" && u.Hostname() != "" && u.User == nil && !strings.ContainsAny(address, "?# ")
}

func printManifest(cmd *cobra.Command, publicURL string) error {
	manifest := bot.Manifest(publicURL)
	link, err := creationLink(manifest)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(cmd.OutOrStdout(), manifest); err != nil {
		return err
	}
	secret := "make an app-level token with connections:write, for PLANGATE_SLACK_APP_TOKEN"
	if publicURL != "" {
		secret = "copy the Signing Secret, for PLANGATE_SLACK_SIGNING_SECRET"
	}
	fmt.Fprintf(cmd.ErrOrStderr(), `
Create the app with this link:

%s

Then install it, and copy its Bot User OAuth Token, for PLANGATE_SLACK_BOT_TOKEN.
Under Basic Information, %s.
`, link, secret)
	if publicURL != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "Once plangate serves, press Retry beside the Request URL under Event Subscriptions, and save when it says Verified.\n"+
			"Until then Slack sends no events, and the Home tab stays empty.")
	}
	return nil
}

// creationLink carries the manifest as JSON, which has no comments to make it longer.
func creationLink(manifest string) (string, error) {
	spaced, err := yaml.YAMLToJSON([]byte(manifest))
	if err != nil {
		return "", err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, spaced); err != nil {
		return "", err
	}
	// Every decoder reads %20 as a space; not every one reads + so.
	return "https://api.slack.com/apps?new_app=1&manifest_json=" + strings.ReplaceAll(url.QueryEscape(compact.String()), "+", "%20"), nil
}
