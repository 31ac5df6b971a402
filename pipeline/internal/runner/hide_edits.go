package runner

import "github.com/plangate/plangate/policy"

// shownEdits masks edits once more, since a secret that was an instance key is found only after the plan is read.
func (s *Session) shownEdits(edits []policy.Edit) []policy.Edit {
	if !s.env.CardValues {
		return nil
	}
	hide := func(text *string) {
		if s.mask.HidesKey(*text) {
			*text = s.mask.String(*text)
		}
	}
	for i := range edits {
		e := &edits[i]
		hide(&e.Path)
		hide(&e.Before)
		hide(&e.After)
		for _, lines := range [][]string{e.Added, e.Removed} {
			for j := range lines {
				hide(&lines[j])
			}
		}
	}
	return edits
}
