package fakeslack

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const ackDeadline = 3 * time.Second

var errNoAck = fmt.Errorf("the app did not acknowledge within %v", ackDeadline)

// route is one of the three ways in which Slack calls an app.
type route struct{ envelope, path string }

var (
	interactions = route{"interactive", "/slack/interactions"}
	commands     = route{"slash_commands", "/slack/commands"}
	events       = route{"events_api", "/slack/events"}
)

// deliver sends what a user did to the app and returns the body of its
// acknowledgement. The payload is built under the lock, once the app can be
// reached, so that its trigger id is fresh.
func (s *Server) deliver(ctx context.Context, r route, userID string, build func(User) any) ([]byte, error) {
	s.mu.Lock()
	u, known := s.users[userID]
	s.mu.Unlock()
	if !known {
		return nil, fmt.Errorf("the workspace has no user %q", userID)
	}
	appURL, k, err := s.reachApp(ctx)
	if err != nil {
		return nil, fmt.Errorf("wait for the app to connect: %w", err)
	}
	var payload []byte
	s.change(func() { payload, err = json.Marshal(build(u)) })
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeoutCause(ctx, ackDeadline, errNoAck)
	defer cancel()
	var ack []byte
	if k != nil {
		ack, err = s.sendOnSocket(ctx, k, r, payload)
	} else {
		ack, err = s.sendOverHTTP(ctx, appURL, r, payload)
	}
	if errors.Is(err, errNoAck) {
		s.change(func() { s.violate("%s: %v", r.envelope, err) })
	}
	return ack, err
}

// reachApp returns the app's URL or, in Socket Mode, each of its connections in turn.
func (s *Server) reachApp(ctx context.Context) (appURL string, k *socket, err error) {
	err = s.Wait(ctx, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		appURL = s.appURL
		if appURL == "" && len(s.sockets) > 0 {
			k = s.sockets[0]
			s.sockets = append(s.sockets[1:], k)
		}
		return appURL != "" || k != nil
	})
	return appURL, k, err
}

func (s *Server) sendOnSocket(ctx context.Context, k *socket, r route, payload []byte) ([]byte, error) {
	f := frame{Type: r.envelope, Payload: payload, AcceptsResponse: r != events}
	acked := make(chan []byte, 1)
	s.change(func() {
		f.EnvelopeID = s.newID("envelope.")
		s.acks[f.EnvelopeID] = acked
	})
	if err := k.send(f); err != nil {
		return nil, fmt.Errorf("send to the app: %w", err)
	}
	select {
	case ack := <-acked:
		return ack, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-k.ended:
		if len(acked) > 0 {
			return <-acked, nil
		}
		return nil, errors.New("the connection ended before the app acknowledged")
	}
}

func (s *Server) sendOverHTTP(ctx context.Context, appURL string, r route, payload []byte) ([]byte, error) {
	contentType, body, err := r.encode(payload)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, appURL+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	stamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, []byte(SigningSecret))
	fmt.Fprintf(mac, "v0:%s:%s", stamp, body)
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("X-Slack-Request-Timestamp", stamp)
	req.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))

	resp, err := s.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%w: it answered %s", errNoAck, resp.Status)
	}
	return io.ReadAll(resp.Body)
}

// encode turns a socket payload into the body of the same request over HTTP.
func (r route) encode(payload []byte) (contentType string, body []byte, err error) {
	form := url.Values{}
	switch r {
	case events:
		return "application/json", payload, nil
	case interactions:
		form.Set("payload", string(payload))
	default:
		form, err = flatten(bytes.NewReader(payload))
		if err != nil {
			return "", nil, err
		}
	}
	return "application/x-www-form-urlencoded", []byte(form.Encode()), nil
}

// isEmptyAck reports whether an acknowledgement carries no answer.
func isEmptyAck(ack []byte) bool {
	body := string(bytes.TrimSpace(ack))
	return body == "" || body == "null" || body == "{}"
}

// answer applies an acknowledgement under the lock, and records an invalid one as a violation.
func (s *Server) answer(r route, apply func() error) (err error) {
	s.change(func() {
		err = apply()
		if err != nil {
			s.violate("%s: acknowledgement: %v", r.envelope, err)
		}
	})
	return err
}
