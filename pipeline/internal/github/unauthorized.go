package github

import "net/http"

// Unauthorized reports whether GitHub refused the token or the App's key, as opposed to one request.
func Unauthorized(err error) bool {
	return max(statusOf(err), signInStatusOf(err)) == http.StatusUnauthorized
}
