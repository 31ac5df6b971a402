// Package proc runs child programs so that they can be stopped without losing Terraform's state.
// A program gets only the environment that it is given, and writes to files, never to pipes.
package proc
