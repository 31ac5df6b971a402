// Package previewcode finds the known ways in which a workspace runs code during a preview. It runs nothing.
//
// It follows the Terraform root (terraform*.go), the playbook (ansible*.go, jinja.go) and the guardrails. Each piece of code
// is an item, and so is each script (scripts.go) and value that decides what it does. An item's digest is made of
// what the parser saw, so that comments and layout play no part in it.
package previewcode
