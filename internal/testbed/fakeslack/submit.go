package fakeslack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

const maxStackedViews = 3

// Submit waits until the user has a modal that can be submitted, fills its
// input blocks with values, in order, and submits it. The modal stays open if
// there are field errors, whether they are the app's or, for a required field
// or a length, Slack's own.
func (s *Server) Submit(ctx context.Context, userID string, values ...string) (fieldErrors []string, err error) {
	var v View
	if err := s.Wait(ctx, func() bool { v, _ = s.Modal(userID); return v.Submit != "" }); err != nil {
		return nil, fmt.Errorf("wait for a modal that %s can submit: %w", userID, err)
	}
	inputs := v.layout.Inputs()
	if len(values) != len(inputs) {
		return nil, fmt.Errorf("the modal %q has %d fields, but got %d values", v.Title, len(inputs), len(values))
	}

	response := viewResponse{Action: "errors", Errors: checkFields(inputs, values)}
	var ack []byte
	if len(response.Errors) == 0 {
		response = viewResponse{}
		ack, err = s.deliver(ctx, interactions, userID, func(u User) any {
			submission := s.newInteraction("view_submission", u)
			submission.View = v.wire()
			for i, in := range inputs {
				submission.View.State.Values[in.BlockID] = map[string]inputValue{in.ActionID: valueOf(in, values[i])}
			}
			return submission
		})
		if err != nil {
			return nil, err
		}
	}
	err = s.answer(interactions, func() error {
		if !isEmptyAck(ack) {
			if err := json.Unmarshal(ack, &response); err != nil {
				return err
			}
		}
		return s.applyResponse(userID, v, response)
	})
	for _, in := range inputs {
		if problem, ok := response.Errors[in.BlockID]; ok {
			fieldErrors = append(fieldErrors, problem)
		}
	}
	return fieldErrors, err
}

func valueOf(in blockkit.Input, text string) inputValue {
	if picked, err := time.Parse(time.RFC3339, text); in.DateTime && err == nil {
		return inputValue{Type: "datetimepicker", DateTime: picked.Unix()}
	}
	return inputValue{Type: "plain_text_input", Value: text}
}

// checkFields is what Slack's own client checks before it sends anything.
func checkFields(inputs []blockkit.Input, values []string) map[string]string {
	problems := map[string]string{}
	for i, in := range inputs {
		length := utf8.RuneCountInString(values[i])
		switch {
		case length == 0 && in.Optional:
		case length == 0:
			problems[in.BlockID] = "Please complete this required field."
		case in.DateTime && valueOf(in, values[i]).DateTime == 0:
			problems[in.BlockID] = "Please pick a date and a time."
		case length < in.MinLength:
			problems[in.BlockID] = fmt.Sprintf("Enter at least %d characters.", in.MinLength)
		case in.MaxLength > 0 && length > in.MaxLength:
			problems[in.BlockID] = fmt.Sprintf("Enter at most %d characters.", in.MaxLength)
		}
	}
	return problems
}

type viewResponse struct {
	Action string            `json:"response_action"`
	Errors map[string]string `json:"errors"`
	View   json.RawMessage   `json:"view"`
}

func (s *Server) applyResponse(userID string, submitted View, r viewResponse) error {
	stack := s.modals[userID]
	i := slices.IndexFunc(stack, func(v View) bool { return v.ID == submitted.ID })
	if i < 0 {
		return nil // The user closed it meanwhile.
	}
	switch r.Action {
	case "":
		s.modals[userID] = stack[:i]
	case "clear":
		delete(s.modals, userID)
	case "update":
		return s.replaceView(&stack[i], r.View, "modal", "")
	case "push":
		if len(stack) == maxStackedViews {
			return fmt.Errorf("at most %d views can be stacked", maxStackedViews)
		}
		v, err := s.newView(r.View, "modal")
		if err != nil {
			return err
		}
		s.modals[userID] = append(stack, v)
	case "errors":
		if len(r.Errors) == 0 {
			return errors.New("response_action errors without any")
		}
		for id := range r.Errors {
			if !slices.ContainsFunc(submitted.layout.Inputs(), func(in blockkit.Input) bool { return in.BlockID == id }) {
				return fmt.Errorf("an error for %q, which is not an input block", id)
			}
		}
		stack[i].Errors = r.Errors
	default:
		return fmt.Errorf("unknown response_action %q", r.Action)
	}
	return nil
}
