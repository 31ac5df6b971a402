package summary

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// tagMaps are the attributes in which providers keep tags. Most repeat another.
var tagMaps = []string{"tags", "tags_all", "labels", "terraform_labels", "effective_labels"}

// echoes are attributes that providers compute afresh after any change, so that naming them says nothing.
var echoes = []string{
	"id", "arn", "output", "etag", "version", "version_id", "latest_version", "default_version", "revision",
	"last_modified", "updated_at", "qualified_arn", "qualified_invoke_arn",
}

// Edits says what a change does to its attributes: first those that force a replacement, and tags last.
func Edits(c policy.Change) []string {
	var forcing, known, tags, unknown, computed, told []string
	for _, edit := range c.Edits {
		name := attributeOf(edit)
		told = append(told, name)
		switch key, isTag := tagKey(edit); {
		case edit.Unknown && (edit.WasUnset || slices.Contains(echoes, edit.Path)):
			computed = append(computed, edit.Path)
		case edit.Unknown:
			unknown = append(unknown, edit.Path)
		case isTag:
			tags = append(tags, editLines("tag "+key, edit)...)
		case slices.Contains(c.ForcedBy, name):
			forcing = append(forcing, editLines(edit.Path, edit)...)
		default:
			known = append(known, editLines(edit.Path, edit)...)
		}
	}
	slices.Sort(tags)
	lines := slices.Concat(forcing, known)
	if c.Destructive() {
		return append(lines, slices.Compact(tags)...)
	}
	if len(lines)+len(unknown)+len(tags) == 0 {
		unknown = computed
	}
	if len(unknown) > 0 {
		lines = append(lines, Few(unknown, 3)+": known only after the apply")
	}
	lines = append(lines, slices.Compact(tags)...)
	untold := slices.DeleteFunc(slices.Clone(c.Attributes), func(name string) bool {
		return len(lines) > 0 && slices.Contains(told, name)
	})
	if len(untold) > 0 {
		lines = append(lines, "changes "+Few(untold, 4))
	}
	return lines
}

func attributeOf(edit policy.Edit) string {
	if end := strings.IndexAny(edit.Path, ".["); end >= 0 {
		return edit.Path[:end]
	}
	return edit.Path
}

func tagKey(edit policy.Edit) (key string, isTag bool) {
	name, key, nested := strings.Cut(edit.Path, ".")
	return key, nested && slices.Contains(tagMaps, name)
}

// onlyTags returns the keys of the tags that a change edits, provided that it edits nothing else.
func onlyTags(c policy.Change) (keys []string) {
	for _, edit := range c.Edits {
		key, isTag := tagKey(edit)
		if isTag {
			keys = append(keys, key)
		} else if !edit.Unknown || !slices.Contains(echoes, edit.Path) {
			return nil
		}
	}
	isNoTag := func(name string) bool { return !slices.Contains(tagMaps, name) && !slices.Contains(echoes, name) }
	if slices.ContainsFunc(c.Attributes, isNoTag) {
		return nil
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func editLines(name string, edit policy.Edit) (lines []string) {
	for _, added := range edit.Added {
		lines = append(lines, name+" + "+added)
	}
	for _, removed := range edit.Removed {
		lines = append(lines, name+" − "+removed)
	}
	if len(lines) > 0 {
		return lines
	}
	return []string{name + ": " + orUnset(edit.Before) + " → " + orUnset(edit.After)}
}

func orUnset(value string) string {
	if value == "" {
		return "(none)"
	}
	return value
}
