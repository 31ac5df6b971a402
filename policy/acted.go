package policy

import "slices"

// Remember notes tasks that really changed something in a check.
func (b *PlaybookHistory) Remember(acted []Task) { b.Acted = mergeTasks(b.Acted, acted) }

// mergeTasks lists each task once, with all its hosts, and without what belongs to one check alone.
func mergeTasks(lists ...[]Task) (merged []Task) {
	for _, t := range slices.Concat(lists...) {
		t.Diff = ""
		t.Key = ""
		i := slices.IndexFunc(merged, func(other Task) bool { return other.ID == t.ID })
		if i < 0 {
			merged = append(merged, t)
			continue
		}
		t.Hosts = unique(slices.Concat(merged[i].Hosts, t.Hosts))
		merged[i] = t
	}
	return merged
}
