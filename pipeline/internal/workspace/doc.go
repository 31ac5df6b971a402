// Package workspace makes, saves and restores the folder in which the tools run. It writes nowhere else.
package workspace
