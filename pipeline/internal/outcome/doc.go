// Package outcome has the errors that say what becomes of a run: it ends, or it is tried again. It touches nothing.
package outcome
