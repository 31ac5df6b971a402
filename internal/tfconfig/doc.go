// Package tfconfig knows which files make a Terraform module, and parses them, native or JSON, into blocks with their places.
// It runs nothing, and only Read touches the disk.
package tfconfig
