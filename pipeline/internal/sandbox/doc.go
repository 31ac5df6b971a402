// Package sandbox keeps the tools from plangate's own files and memory, and a preview from what later jobs will run.
//
// It uses Landlock, which can only allow. So a path is denied by allowing its siblings at each level above it,
// and nothing new can be made directly in those levels.
package sandbox
