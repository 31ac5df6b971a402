package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Finding is something that the approver must know.
type Finding struct {
	Level  Level  `json:"level"`
	Topic  Topic  `json:"topic"`
	Text   string `json:"text"`
	Detail string `json:"detail,omitempty"` // a tool's own words, masked
	Run    int64  `json:"run,omitempty"`    // another environment's, which this one waits for
}

// Level is what a finding does to the gate.
type Level string

// People may lift a Hold. A Stop ends only with its cause.
const (
	Warning Level = "warning"
	Hold    Level = "hold"
	Stop    Level = "stop"
)

// Topic says what a finding is about. A waiver names the topics that it lifts.
type Topic string

// These have a button or a section of their own on the card.
const (
	TopicProvenance     Topic = "provenance"
	TopicDestroy        Topic = "destroy"
	TopicNever          Topic = "never"
	TopicAfter          Topic = "after"
	TopicFreeze         Topic = "freeze"
	TopicGuardrail      Topic = "guardrail"
	TopicCheckAwaited   Topic = "check_awaited"
	TopicCheckFailed    Topic = "check_failed"
	TopicPaths          Topic = "paths"
	TopicUnknownAuthors Topic = "unknown_authors"
	TopicRestored       Topic = "restored"
)

const (
	topicApprovers   Topic = "approvers"
	topicLineage     Topic = "lineage"
	topicCopiedState Topic = "copied_state"
	topicPreview     Topic = "preview"
	topicPlan        Topic = "plan"
	topicPartApplied Topic = "part_applied"
	topicLocked      Topic = "shut"
)

func (f Finding) waivable() bool {
	return f.Level == Hold && f.Topic != TopicProvenance && f.Topic != TopicDestroy && f.Topic != TopicUnknownAuthors
}

func (l Level) finding(topic Topic, format string, args ...any) Finding {
	return Finding{Level: l, Topic: topic, Text: fmt.Sprintf(format, args...)}
}

// ConfiguresChecks reports whether editing a file can change what a check or a guardrail lets through.
func ConfiguresChecks(file string) bool {
	return strings.HasPrefix(file, ".github/") ||
		slices.Contains([]string{".tflint.hcl", ".trivyignore", ".ansible-lint"}, path.Base(file))
}

// PathWarnings judges the files that the range edits, the unwatched paths that watched files name,
// and a root or playbook that has gone.
func PathWarnings(edited, unwatched, missing []string) []Finding {
	var findings []Finding
	if len(missing) > 0 {
		findings = append(findings, Warning.finding(TopicPaths,
			"Gone from the repository: %s. What it created lives on, and nothing manages it now.", sentence(missing, "and")))
	}
	if checks := filter(edited, ConfiguresChecks); len(checks) > 0 {
		findings = append(findings, Warning.finding(TopicPaths, "These commits edit their own checks: %s.", sentence(unique(checks), "and")))
	}
	if len(unwatched) > 0 {
		findings = append(findings, Warning.finding(TopicPaths,
			"Named in the code but not watched, so absent from the workspace: %s. Remove the exclusion from `watch` if it is needed.",
			sentence(unique(unwatched), "and")))
	}
	return findings
}
