// Package doctor checks a node's set-up, and says how to mend each fault. It reads from GitHub and the database, runs none
// of a repository's code, and writes only in a temporary folder.
package doctor
