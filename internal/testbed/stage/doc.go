// Package stage runs the real bot between the stand-ins for Slack and GitHub, for the demo and the scenario tests.
// It writes only in the folder that it is given.
package stage
