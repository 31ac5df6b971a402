// Package terminal adds colour and progress for a person at a terminal, and nothing for a file or a pipe.
// It writes only to the streams that it is given.
package terminal
