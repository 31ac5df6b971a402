package policy

// Request is what someone asked a run to do, besides previewing the branch's head in full.
// The zero Request is any other run. Run.AskedBy says who asked.
type Request struct {
	Kind Action `json:"kind,omitempty"` // AskPlan, AskRollback, AskDestroy or AskUnlock; RunCommand takes it from the command

	// For a plan. Each entry is one address, host pattern or tag, and is never a free argument.
	Replace  []string `json:"replace,omitempty"`
	Target   []string `json:"target,omitempty"`
	Limit    []string `json:"limit,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	SkipTags []string `json:"skip_tags,omitempty"`

	// For a rollback.
	To   int64 `json:"to,omitempty"`   // the run whose commit comes back; if none is named, the one applied before
	Undo int64 `json:"undo,omitempty"` // the applied run that a button stands under; it is dead once another is applied
}

// Partial reports whether the run leaves out some of the resources, hosts or tasks.
func (q Request) Partial() bool { return len(q.Target) > 0 || q.narrowsPlaybook() }

func (q Request) narrowsPlaybook() bool { return len(q.Limit)+len(q.Tags)+len(q.SkipTags) > 0 }
