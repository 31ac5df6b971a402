// Package policy is the gate: runs, their states, and the rules that decide whether one may be applied.
// Everything here is a pure decision. It touches no network, disk or clock.
//
// rules.go lists the rules, and each has a file, rule_NAME.go.
//
// JSON tags are the stored format.
package policy
