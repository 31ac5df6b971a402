package fakeslack

import (
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

const triggerLife = 3 * time.Second

// View is a snapshot of a modal or a Home tab.
type View struct {
	ID, Hash                    string
	Title, Submit, Close        string
	CallbackID, PrivateMetadata string
	Blocks                      json.RawMessage
	// Errors holds what the last Submit showed under the fields, by block id.
	Errors map[string]string

	parsed blockkit.View
	layout blockkit.Layout
}

// Layout is the view's blocks as Slack shows them.
func (v View) Layout() blockkit.Layout { return v.layout }

// Plain is what a person reads, from a modal's title on.
func (v View) Plain() string {
	if v.Title == "" {
		return v.layout.Plain()
	}
	return v.Title + "\n" + v.layout.Plain()
}

// Buttons returns the labels of the buttons among the blocks, in order.
func (v View) Buttons() []string { return labels(v.layout) }

// Modal returns the modal that a user is looking at.
func (s *Server) Modal(userID string) (View, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stack := s.modals[userID]
	if len(stack) == 0 {
		return View{}, false
	}
	return stack[len(stack)-1], true
}

// CloseModal dismisses a user's modal without submitting it.
func (s *Server) CloseModal(userID string) {
	s.change(func() { delete(s.modals, userID) })
}

// Home returns the Home tab last published for a user.
func (s *Server) Home(userID string) (View, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v, published := s.homes[userID]
	return v, published
}

type trigger struct {
	userID  string
	expires time.Time
	used    bool
}

func (s *Server) newTrigger(userID string) string {
	id := s.newID("trigger.")
	s.triggers[id] = &trigger{userID: userID, expires: s.now().Add(triggerLife)}
	return id
}

func (s *Server) openView(args url.Values) (any, error) {
	t := s.triggers[args.Get("trigger_id")]
	switch {
	case t == nil:
		return nil, fault("invalid_trigger_id", "%q was never issued", args.Get("trigger_id"))
	case t.used:
		return nil, fault("exchanged_trigger_id", "a trigger id works once")
	case s.now().After(t.expires):
		return nil, fault("expired_trigger_id", "a trigger id lives %v", triggerLife)
	}
	v, err := s.newView([]byte(args.Get("view")), "modal")
	if err != nil {
		return nil, err
	}
	t.used = true
	s.modals[t.userID] = []View{v}
	return v.reply(), nil
}

func (s *Server) updateView(args url.Values) (any, error) {
	old := s.findModal(args.Get("view_id"), args.Get("external_id"))
	if old == nil {
		return nil, refusal("not_found")
	}
	if err := s.replaceView(old, []byte(args.Get("view")), "modal", args.Get("hash")); err != nil {
		return nil, err
	}
	return old.reply(), nil
}

func (s *Server) publishView(args url.Values) (any, error) {
	userID := args.Get("user_id")
	if _, known := s.users[userID]; !known {
		return nil, refusal("user_not_found")
	}
	home := s.homes[userID]
	if err := s.replaceView(&home, []byte(args.Get("view")), "home", args.Get("hash")); err != nil {
		return nil, err
	}
	s.homes[userID] = home
	return home.reply(), nil
}

// findModal returns the open modal that has either id, or nil.
func (s *Server) findModal(id, externalID string) *View {
	for _, stack := range s.modals {
		i := slices.IndexFunc(stack, func(v View) bool {
			return v.ID == id || externalID != "" && v.parsed.ExternalID == externalID
		})
		if i >= 0 {
			return &stack[i]
		}
	}
	return nil
}

func (s *Server) replaceView(old *View, raw []byte, kind, hash string) error {
	v, err := s.newView(raw, kind)
	if err != nil {
		return err
	}
	if hash != "" && hash != old.Hash {
		return refusal("hash_conflict")
	}
	if old.ID != "" {
		v.ID = old.ID
	}
	*old = v
	return nil
}

func (s *Server) newView(raw []byte, kind string) (View, error) {
	parsed, err := blockkit.ParseView(raw, kind)
	if err != nil {
		return View{}, err
	}
	var sent struct{ Blocks json.RawMessage }
	if err := json.Unmarshal(raw, &sent); err != nil {
		return View{}, err
	}
	return View{
		ID: s.newID("V"), Hash: s.newID("hash."),
		Title: parsed.Title.String(), Submit: parsed.Submit.String(), Close: parsed.Close.String(),
		CallbackID: parsed.CallbackID, PrivateMetadata: parsed.PrivateMetadata, Blocks: sent.Blocks,
		parsed: parsed, layout: s.names.Draw(parsed.Blocks),
	}, nil
}

// wireView is a view in a reply or a payload.
type wireView struct {
	ID              string          `json:"id"`
	TeamID          string          `json:"team_id"`
	AppID           string          `json:"app_id"`
	Type            string          `json:"type"`
	Hash            string          `json:"hash"`
	Title           *blockkit.Text  `json:"title,omitempty"`
	Submit          *blockkit.Text  `json:"submit,omitempty"`
	Close           *blockkit.Text  `json:"close,omitempty"`
	Blocks          json.RawMessage `json:"blocks"`
	CallbackID      string          `json:"callback_id"`
	ExternalID      string          `json:"external_id"`
	PrivateMetadata string          `json:"private_metadata"`
	State           struct {
		Values map[string]map[string]inputValue `json:"values"` // by block id, then action id
	} `json:"state"`
}

type inputValue struct {
	Type     string `json:"type"`
	Value    string `json:"value,omitempty"`
	DateTime int64  `json:"selected_date_time,omitempty"`
}

func (v View) wire() *wireView {
	w := &wireView{
		ID: v.ID, TeamID: TeamID, AppID: AppID, Type: v.parsed.Type, Hash: v.Hash,
		Title: v.parsed.Title, Submit: v.parsed.Submit, Close: v.parsed.Close, Blocks: v.Blocks,
		CallbackID: v.CallbackID, ExternalID: v.parsed.ExternalID, PrivateMetadata: v.PrivateMetadata,
	}
	w.State.Values = map[string]map[string]inputValue{}
	return w
}

type viewReply struct {
	status
	View *wireView `json:"view"`
}

func (v View) reply() viewReply { return viewReply{success, v.wire()} }
