// Package git keeps a bare mirror of a repository and reads its history and files, through the git program.
// It never pushes or checks out, so no hook, filter or attribute of the repository runs.
package git
