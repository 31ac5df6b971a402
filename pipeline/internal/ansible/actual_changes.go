package ansible

import "github.com/plangate/plangate/policy"

// actualChanges sorts the changes of a real run by what the preview said of that task, host and item.
func actualChanges(events []event, preview policy.Preview) policy.ActualChanges {
	lists := map[policy.Foresight]*list{policy.Predicted: {}, policy.Announced: {}, policy.NotShown: {}}
	for _, e := range events {
		if e.Kind != kindResult {
			continue
		}
		for _, r := range e.parts() {
			if e.Task.changes(r) && !r.verdict.Inert {
				d := e.deed(r)
				foresight := preview.Foresaw(d)
				if e.Task.Module == "async_status" { // it only reports on a job, whose own task is judged
					foresight = policy.Announced
				}
				lists[foresight].add(d, "")
			}
		}
	}
	return policy.ActualChanges{
		Predicted: lists[policy.Predicted].ranked(),
		Announced: lists[policy.Announced].ranked(),
		NotShown:  lists[policy.NotShown].ranked(),
	}
}
