// Package guardrail runs linters and policy checks on a workspace, and reads the violations that they report.
// A built-in one writes only in the scratch folder and the log.
package guardrail
