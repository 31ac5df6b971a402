// Package checkup is what the parts of plangate tell `plangate doctor`.
// It holds only the lines of the report: it checks nothing and prints nothing.
package checkup
