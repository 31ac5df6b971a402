// Package lease lets one job at a time, on any node, run an environment's tools, and lets those jobs end in good order
// when the node stops. It touches only the database.
package lease
