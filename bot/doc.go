// Package bot is Slack in and out. It hands clicks and commands to the pipeline, and keeps each message as package view
// draws it. It may call Slack and record what it posted, and it decides nothing.
package bot
