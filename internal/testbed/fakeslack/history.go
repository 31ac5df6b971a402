package fakeslack

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// pageSize is small because Slack may return fewer messages than were asked
// for, and an app has to follow the cursor all the same.
const pageSize = 15

func (s *Server) history(args url.Values) (any, error) {
	c, err := s.joined(args.Get("channel"))
	if err != nil {
		return nil, err
	}
	messages := c.topLevel()
	slices.Reverse(messages)
	return page(messages, args)
}

func (s *Server) replies(args url.Values) (any, error) {
	c, err := s.joined(args.Get("channel"))
	if err != nil {
		return nil, err
	}
	parent := c.find(args.Get("ts"))
	if parent == nil {
		return nil, refusal("thread_not_found")
	}
	return page(append([]Message{*parent}, c.thread(parent.TS)...), args)
}

func page(messages []Message, args url.Values) (any, error) {
	limit, err := strconv.Atoi(cmp.Or(args.Get("limit"), "100"))
	if err != nil || limit < 1 || limit > 999 {
		return nil, fault("invalid_limit", "limit %q, must be 1 to 999", args.Get("limit"))
	}
	messages = slices.DeleteFunc(messages, func(m Message) bool { return !inRange(m.TS, args) })
	if cursor := args.Get("cursor"); cursor != "" {
		start := slices.IndexFunc(messages, func(m Message) bool { return "next:"+m.TS == cursor })
		if start < 0 {
			return nil, refusal("invalid_cursor")
		}
		messages = messages[start:]
	}
	reply := struct {
		status
		Messages []*wireMessage `json:"messages"`
		HasMore  bool           `json:"has_more"`
		Paging   paging         `json:"response_metadata"`
	}{status: success, Messages: []*wireMessage{}}
	if size := min(limit, pageSize); len(messages) > size {
		reply.HasMore = true
		reply.Paging.NextCursor = "next:" + messages[size].TS
		messages = messages[:size]
	}
	for _, m := range messages {
		if m.Metadata != nil && !isSet(args, "include_all_metadata") {
			m.Metadata, err = withoutPayload(m.Metadata)
			if err != nil {
				return nil, err
			}
		}
		reply.Messages = append(reply.Messages, m.wire())
	}
	return reply, nil
}

func withoutPayload(raw json.RawMessage) (json.RawMessage, error) {
	var meta metadata
	if err := json.Unmarshal(raw, &meta); err != nil {
		return nil, err
	}
	return json.Marshal(metadata{EventType: meta.EventType})
}

func inRange(ts string, args url.Values) bool {
	ordered := func(earlier, later string) bool {
		order := compareTS(earlier, later)
		return order < 0 || order == 0 && isSet(args, "inclusive")
	}
	latest := args.Get("latest")
	return ordered(args.Get("oldest"), ts) && (latest == "" || ordered(ts, latest))
}

// compareTS orders timestamps as decimals; a float would lose their last digits.
func compareTS(a, b string) int {
	aWhole, aFraction, _ := strings.Cut(a, ".")
	bWhole, bFraction, _ := strings.Cut(b, ".")
	return cmp.Or(
		cmp.Compare(len(aWhole), len(bWhole)),
		cmp.Compare(aWhole, bWhole),
		cmp.Compare(strings.TrimRight(aFraction, "0"), strings.TrimRight(bFraction, "0")),
	)
}
