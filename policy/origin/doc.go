// Package origin traces an argument through a configuration, to the resources that its value comes from.
// A block is named by its address without instance keys.
package origin
