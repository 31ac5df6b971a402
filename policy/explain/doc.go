// Package explain works out what a Terraform plan leaves unsaid: why a change happens, what a destroy loses, and what
// the apply will run besides. It informs people, and decides nothing.
package explain
