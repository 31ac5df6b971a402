package explain

import "github.com/plangate/plangate/policy"

// store is a type of resource that holds data.
type store struct {
	noun string
	// snapshot says whether a final copy is made. It is nil for a type that cannot make one.
	snapshot condition
	// spared says that the data outlives the resource.
	spared condition
}

// condition judges an object as it is in the state. That is what a provider goes by when it destroys, whatever the new code says.
type condition func(before attributes) bool

func set(path string) condition {
	return func(before attributes) bool { return !blank(at(before, path)) }
}

func unset(path string) condition {
	return func(before attributes) bool { return blank(at(before, path)) }
}

func equal[T string | bool](path string, value T) condition {
	return func(before attributes) bool { return at(before, path) == any(value) }
}

// namedSnapshot is for the databases that make a final snapshot only if it is wanted and has a name.
func namedSnapshot(name string) condition {
	return func(before attributes) bool { return unset("skip_final_snapshot")(before) && set(name)(before) }
}

// abandoned knows the ways in which providers are told to leave an object alone.
func abandoned(before attributes) bool {
	return before["skip_destroy"] == true || before["deletion_policy"] == "ABANDON"
}

func (e *explainer) markLostData() {
	for _, o := range e.objects {
		s, holdsData := stores[o.resourceType]
		if !holdsData || !o.Destructive() {
			continue
		}
		before := parse(o.Before)
		if abandoned(before) || s.spared != nil && s.spared(before) {
			continue
		}
		o.Loss.Data = s.noun
		switch {
		case s.snapshot == nil:
		case s.snapshot(before):
			o.Loss.Snapshot = policy.SnapshotTaken
		default:
			o.Loss.Snapshot = policy.SnapshotSkipped
		}
	}
}
