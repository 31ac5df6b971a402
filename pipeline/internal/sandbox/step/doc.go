// Package step is what runs between the fork and a tool: our own program, which gives up its rights and becomes the tool.
//
// It works from init, so any program that links it can be the step. Go initialises a package as soon as its imports are
// ready, so it imports little, and the rest of plangate is never initialised.
package step
