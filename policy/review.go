package policy

import (
	"fmt"
	"slices"
	"strings"
)

// PullPreview is a preview of what an open pull request would do to one environment, were it merged. It is never applied.
type PullPreview struct {
	Env    string `json:"env"`
	Head   string `json:"head"`
	Inputs string `json:"inputs"` // all that it was made from; when that changes, it is made again

	Unaffected bool        `json:"unaffected,omitempty"`
	Code       string      `json:"code,omitempty"` // a hash of the watched files
	Plan       *Plan       `json:"plan,omitempty"`
	Preview    *Preview    `json:"preview,omitempty"`
	Guardrails []Guardrail `json:"guardrails,omitempty"`
	Failure    *Failure    `json:"failure,omitempty"`
	Frozen     bool        `json:"frozen,omitempty"` // it was skipped for a freeze, and is made when that ends
	// Acted is what this preview and the pull request's earlier ones did for real.
	Acted []Task `json:"acted,omitempty"`

	// Reviewed is the first that worked for this Head. Later ones follow the base branch, and nobody need look again.
	Reviewed *PullPreview `json:"reviewed,omitempty"`
}

// Succeed makes t the successor of the pull request's previous preview, which may be nil.
func (t *PullPreview) Succeed(previous *PullPreview) {
	if previous != nil {
		t.Acted = MergeTasks(previous.Acted, t.Acted)
	}
	if previous != nil && previous.Head == t.Head {
		t.Reviewed = previous.reviewed()
	}
}

func (t *PullPreview) reviewed() *PullPreview {
	if t.Reviewed == nil && t.Failure == nil && !t.Unaffected {
		return t
	}
	return t.Reviewed
}

// PreviewPull records a pull request's result. Only an edit makes a blind spot NEW there, since its secrets are not a run's.
func (g Gate) PreviewPull(t *PullPreview, result PreviewResult) {
	if result.Preview != nil {
		result.Preview.markNew(PlaybookHistory{KnownBlind: g.Env.Playbook.KnownBlind})
	}
	t.Plan = result.Plan
	t.Preview = result.Preview
	t.Guardrails = result.Guardrails
}

// Warnings returns those that a run would have for the same plan and preview, whatever its environment's history.
func (t *PullPreview) Warnings() (warnings []string) {
	result := PreviewResult{Plan: t.Plan, Preview: t.Preview}
	for _, f := range slices.Concat(result.planFindings(nil), result.playbookFindings(nil)) {
		if f.Level == Warning {
			warnings = append(warnings, f.Text)
		}
	}
	return warnings
}

// CanPreviewPull reports whether unmerged code by this author may be run.
func (g Gate) CanPreviewPull(author Identity) bool {
	_, ok := g.person(func(p Person) bool { return g.owns(p, author) })
	return ok
}

// Review is how a run differs from what was shown on its pull requests.
type Review struct {
	Compared    []int    `json:"compared,omitempty"`
	Unpreviewed []int    `json:"unpreviewed,omitempty"` // at their last commit
	Differences []string `json:"differences,omitempty"`
	OtherCode   bool     `json:"other_code,omitempty"` // no preview had exactly these files
}

// Compare sets a result, from files with the hash code, against the previews of the run's pull requests, by number.
func (r *Run) Compare(result PreviewResult, code string, previews map[int]*PullPreview) *Review {
	review := &Review{OtherCode: true}
	var reviewed []shownItem
	for _, pull := range r.Pulls() {
		preview := previews[pull.Number]
		if preview == nil || preview.Head != pull.Head || preview.reviewed() == nil {
			review.Unpreviewed = append(review.Unpreviewed, pull.Number)
			continue
		}
		preview = preview.reviewed()
		review.Compared = append(review.Compared, pull.Number)
		review.OtherCode = review.OtherCode && preview.Code != code
		reviewed = append(reviewed, shownItems(preview.Plan, preview.Preview)...)
	}
	if len(review.Compared) > 0 {
		review.Differences = compareShown(reviewed, shownItems(result.Plan, result.Preview))
	} else if len(review.Unpreviewed) == 0 {
		return nil
	}
	return review
}

// Pulls returns the pull requests of the range, once each, except one from before the environment was first seen.
func (r *Run) Pulls() []Pull {
	var pulls []Pull
	for _, c := range r.Range {
		pulls = append(pulls, filter(c.Pulls, func(p Pull) bool { return !c.Exempt && !slices.Contains(pulls, p) })...)
	}
	return pulls
}

// shownItem is one line of a preview, and a hash or list of what the line leaves out.
type shownItem struct{ line, detail, ifAltered string }

func shownItems(plan *Plan, preview *Preview) []shownItem {
	var items []shownItem
	for _, d := range differences(plan, preview) {
		switch {
		case d.Change != nil:
			items = append(items, shownItem{fmt.Sprint(d.Change.Kind(), " ", d.Change.Key()), d.Change.Values, "Other values"})
		case d.Task != nil:
			items = append(items, shownItem{d.Task.Name, strings.Join(unique(d.Task.Hosts), ","), "Other hosts"})
		default:
			items = append(items, shownItem{line: d.Name})
		}
	}
	if preview != nil {
		for _, t := range preview.Blind {
			items = append(items, shownItem{t.Name + " (not previewed)", t.Fingerprint, "Edited"})
		}
	}
	return items
}

func compareShown(reviewed, now []shownItem) []string {
	lines := map[string]bool{}
	exact := map[shownItem]bool{}
	for _, item := range reviewed {
		lines[item.line] = true
		exact[item] = true
	}
	var added, altered, gone []string
	current := map[string]bool{}
	for _, item := range now {
		current[item.line] = true
		if !lines[item.line] {
			added = append(added, "New: "+item.line)
		} else if !exact[item] {
			altered = append(altered, item.ifAltered+": "+item.line)
		}
	}
	for _, item := range reviewed {
		if !current[item.line] {
			gone = append(gone, "No longer planned: "+item.line)
		}
	}
	return slices.Concat(added, altered, unique(gone))
}
