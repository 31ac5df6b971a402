// Package server wires a node together. `plangate serve`, `plangate worker`, the demo and the tests all run this one.
// It opens the listener and the store, and serves the HTTP routes. It decides nothing about a run.
package server
