// Package runner runs an environment's tools in a workspace: it gives them their secrets, masks what they print, and seals
// what they leave. It knows nothing of Slack, GitHub or the state of the gate.
package runner
