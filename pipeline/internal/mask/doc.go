// Package mask hides secrets in free text: plans, logs, errors and diffs. It keeps them in memory only.
package mask
