package fakeslack

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	pingInterval = 5 * time.Second
	maxSocketAck = 20_480 // Slack drops larger ones without a word
)

type socket struct {
	conn    *websocket.Conn
	writing sync.Mutex
	ended   chan struct{}
}

// frame is anything that Slack sends on a socket.
type frame struct {
	Type            string          `json:"type"`
	EnvelopeID      string          `json:"envelope_id,omitempty"`
	Payload         json.RawMessage `json:"payload,omitempty"`
	AcceptsResponse bool            `json:"accepts_response_payload,omitempty"`
	Reason          string          `json:"reason,omitempty"`
	Connections     int             `json:"num_connections,omitempty"`
	ConnectionInfo  connectionInfo  `json:"connection_info,omitzero"`
}

type connectionInfo struct {
	AppID string `json:"app_id"`
}

func (k *socket) send(f frame) error {
	k.writing.Lock()
	defer k.writing.Unlock()
	if err := k.conn.SetWriteDeadline(time.Now().Add(ackDeadline)); err != nil {
		return err
	}
	return k.conn.WriteJSON(f)
}

// Connected reports whether the app has a Socket Mode connection.
func (s *Server) Connected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets) > 0
}

// Disconnect ends every Socket Mode connection, as Slack does every few hours.
func (s *Server) Disconnect() {
	var sockets []*socket
	s.change(func() { sockets, s.sockets = s.sockets, nil })
	for _, k := range sockets {
		_ = k.send(frame{Type: "disconnect", Reason: "refresh_requested"})
		_ = k.conn.Close()
	}
}

func (s *Server) openConnection(url.Values) (any, error) {
	ticket := s.newID("ticket.")
	s.tickets[ticket] = true
	return struct {
		status
		URL string `json:"url"`
	}{success, "ws" + s.url[len("http"):] + "/socket/" + ticket}, nil
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	var valid bool
	var others int
	s.change(func() {
		ticket := r.PathValue("ticket")
		valid = s.tickets[ticket]
		others = len(s.sockets)
		delete(s.tickets, ticket)
		if !valid {
			s.violate("socket: each connection needs a new URL from apps.connections.open")
		}
	})
	if !valid {
		http.Error(w, "invalid ticket", http.StatusUnauthorized)
		return
	}
	// The ticket is the credential; clients name Slack itself as their origin.
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	k := &socket{conn: conn, ended: make(chan struct{})}
	defer close(k.ended)
	go k.keepAlive(s.closed)
	if k.send(frame{Type: "hello", Connections: others + 1, ConnectionInfo: connectionInfo{AppID}}) != nil {
		return
	}
	s.change(func() { s.sockets = append(s.sockets, k) })
	for {
		_, data, err := conn.ReadMessage()
		if err != nil {
			break
		}
		s.change(func() { s.receiveAck(data) })
	}
	s.change(func() { s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == k }) })
}

// keepAlive pings until the connection or the server ends, and then closes the connection.
func (k *socket) keepAlive(serverClosed <-chan struct{}) {
	defer func() { _ = k.conn.Close() }()
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for k.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(pingInterval)) == nil {
		select {
		case <-ticker.C:
		case <-k.ended:
			return
		case <-serverClosed:
			return
		}
	}
}

func (s *Server) receiveAck(data []byte) {
	var ack frame
	if err := json.Unmarshal(data, &ack); err != nil {
		s.violate("socket: unreadable frame: %v", err)
		return
	}
	waiting, expected := s.acks[ack.EnvelopeID]
	switch {
	case !expected:
		s.violate("socket: envelope %q was never sent, or is acknowledged twice", ack.EnvelopeID)
	case len(data) >= maxSocketAck:
		s.violate("socket: an acknowledgement of %d bytes, must be under %d", len(data), maxSocketAck)
	default:
		delete(s.acks, ack.EnvelopeID)
		waiting <- ack.Payload
	}
}
