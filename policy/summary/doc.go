// Package summary puts a plan and a preview into words, gravest first. The card, the pull request's comment, the drift report and
// `plangate show` all draw these rows, so that they cannot disagree.
package summary
