// Package view turns runs, reports and statuses into Slack's blocks, and reads back its own buttons, modals and commands.
// It touches no network, disk or clock: it takes only types and constants from pipeline and storage.
package view
