package fakeslack

import "net/url"

// SetGroup makes a user group, or replaces its members.
func (s *Server) SetGroup(id string, members ...string) {
	s.change(func() {
		if s.groups == nil {
			s.groups = map[string][]string{}
		}
		s.groups[id] = append([]string{}, members...)
	})
}

func (s *Server) groupMembers(args url.Values) (any, error) {
	members, known := s.groups[args.Get("usergroup")]
	if !known {
		return nil, refusal("no_such_subteam")
	}
	return struct {
		status
		Users []string `json:"users"`
	}{success, members}, nil
}
