// Package yamllimit turns away YAML that would exhaust the parser, whose time and memory grow with the square
// of a document's depth and width.
// It looks only at the text that it is given.
package yamllimit
