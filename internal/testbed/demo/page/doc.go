// Package page serves the demo's web page: a Slack look-alike that draws what
// the bot really posted to the stand-in, and acts there as a made-up person.
// It reaches the bot only through the stand-in for Slack.
package page
