package ansible

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// largestTaskFile keeps data files out of the search.
const largestTaskFile = 1 << 20

// taggedTask is as much of a task as says which tags it has. Only a play has hosts.
type taggedTask struct {
	Hosts                 yaml.Node
	Tags                  yaml.Node
	Block, Rescue, Always []taggedTask
}

// mayInclude reports whether a file of tasks in the workspace has the tag. Ansible lists none behind an include.
func (p Playbook) mayInclude(tag string) (found bool) {
	workspace := os.DirFS(p.Root)
	// What cannot be read has no tags.
	_ = fs.WalkDir(workspace, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !slices.Contains([]string{".yml", ".yaml"}, path.Ext(name)) {
			return nil //nolint:nilerr // see above
		}
		if found = hasTag(readTasks(workspace, name), tag); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func readTasks(workspace fs.FS, name string) (tasks []taggedTask) {
	if info, err := fs.Stat(workspace, name); err == nil && info.Size() <= largestTaskFile {
		text, _ := fs.ReadFile(workspace, name)
		_ = yaml.Unmarshal(text, &tasks) // most YAML is no list of tasks
	}
	return tasks
}

func hasTag(tasks []taggedTask, tag string) bool {
	return slices.ContainsFunc(tasks, func(t taggedTask) bool {
		return t.Hosts.IsZero() && (t.carries(tag) || hasTag(slices.Concat(t.Block, t.Rescue, t.Always), tag))
	})
}

func (t taggedTask) carries(tag string) bool {
	words := strings.Split(t.Tags.Value, ",")
	for _, item := range t.Tags.Content {
		words = append(words, item.Value)
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.TrimSpace(word) == tag })
}
