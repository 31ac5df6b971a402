// Package cache keeps in data_dir what the tools have downloaded: providers for all environments together,
// and pinned modules, roles and collections for each by itself. Only plangate writes there, never a tool.
//
// A cache that fails is a warning in the log, and the tools then download for themselves.
package cache
