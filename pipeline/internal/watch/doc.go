// Package watch works out which paths of a repository can affect an environment.
// It reads Git objects only, so none of the repository's code runs.
//
// Resolve follows the Terraform code (terraform*.go) and the playbook (ansible*.go, jinja*.go). It evaluates each
// expression to everything that it may be (value.go), with gaps for what only a run can tell, and adds the texts
// that are used as paths, or look like ones, to a Set (paths.go, resolve.go).
package watch
