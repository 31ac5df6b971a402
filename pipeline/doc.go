// Package pipeline holds plangate's use cases, each as one function in a file of its own: notice, preview, decide, command,
// apply, drift, pull preview, recover and sweep. Each loads the state, asks package policy, and commits the answer with the
// work that it causes. It reaches Git and GitHub through source, the tools through runner, and people through Chat.
package pipeline
