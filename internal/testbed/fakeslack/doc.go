// Package fakeslack stands in for Slack on loopback, at the level of HTTP and
// WebSocket, so that the real client library runs against it. It serves the
// tests and the demo.
//
// Where Slack's behaviour is undocumented it takes the strictest reading. What
// only a faulty app would do is refused and also recorded: see Violations.
// It imports nothing of the product.
package fakeslack
