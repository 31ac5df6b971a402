// Package terraform runs Terraform or OpenTofu on one root module. Only Apply changes the state.
// It writes in the job's workspace, its scratch folder and the provider cache.
package terraform
