// Package blockkit reads Block Kit as Slack does: it refuses what Slack would
// refuse, and lays out the rest as a person would see it. It shares no types
// with the client library, so a mistake there cannot hide a mistake in the bot.
package blockkit
