package github

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v66/github"
)

// permission is named as in the settings of an App or a fine-grained token.
type permission string

const (
	readMetadata permission = "Metadata: read"
	readContents permission = "Contents: read"
	readPulls    permission = "Pull requests: read"
	writePulls   permission = "Pull requests: write"
	readChecks   permission = "Checks: read"
	readActions  permission = "Actions: read"
	readStatuses permission = "Commit statuses: read"
)

// needs explains a failed call: what it was for, the likely cause, and the permission that it takes.
func needs(purpose string, p permission, err error) error {
	if limit, ok := errors.AsType[*RateLimitError](err); ok {
		return fmt.Errorf("cannot %s: %w", purpose, limit)
	}
	// Having seen the quota run out, go-github refuses by itself.
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		return fmt.Errorf("cannot %s: %w", purpose, &RateLimitError{RetryAfter: max(time.Until(limit.Rate.Reset.Time), time.Second)})
	}
	var advice string
	switch anyStatusOf(err) {
	case http.StatusUnauthorized:
		advice = "GitHub rejected the credentials; renew the token, or check the App's id, its key and this machine's clock (it takes %q)"
	case http.StatusForbidden:
		advice = "access is denied; grant %q to the token or App, and authorize it for single sign-on if the organization uses that"
	case http.StatusNotFound:
		advice = "it does not exist or is hidden; check the name, and give the token or App this repository with %q"
	case http.StatusUnprocessableEntity:
		advice = "GitHub does not know it, or the App lacks %q"
	default:
		return fmt.Errorf("cannot %s: %w", purpose, err)
	}
	return fmt.Errorf("cannot %s: %s: %w", purpose, fmt.Sprintf(advice, p), err)
}

// statusOf is the HTTP status with which the call itself failed, or 0.
func statusOf(err error) int {
	if failure, ok := errors.AsType[*github.ErrorResponse](err); ok && failure.Response != nil {
		return failure.Response.StatusCode
	}
	return 0
}

// anyStatusOf also finds the status with which an installation was denied its token.
func anyStatusOf(err error) int {
	if failure, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && failure.Response != nil {
		return failure.Response.StatusCode
	}
	return statusOf(err)
}

func refused(err error) bool {
	status := anyStatusOf(err)
	return status >= http.StatusBadRequest && status < http.StatusInternalServerError
}

// Unauthorized reports whether GitHub refused the token or the App's key, as opposed to one request.
func Unauthorized(err error) bool { return anyStatusOf(err) == http.StatusUnauthorized }

// Unavailable reports whether a call failed as any other would now: GitHub is out of reach, down, or wants a pause.
func Unavailable(err error) bool {
	_, unanswered := errors.AsType[net.Error](err)
	_, limited := errors.AsType[*RateLimitError](err)
	return !refused(err) && (unanswered || limited || statusOf(err) >= http.StatusInternalServerError)
}
