// Package fakegithub stands in for GitHub in tests and in the demo. It serves the REST API and Git's smart HTTP
// protocol on loopback, over real repositories, and is as awkward as the original: lists are paged, lag and are capped.
// It runs git in the folder that it is given, and imports nothing of the product.
package fakegithub
