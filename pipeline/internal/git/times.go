package git

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Times returns, by path, when each of these files last changed on the first-parent line.
// Each change counts as at least a second after the one before, whatever its commit claims, since rsync goes by whole seconds.
// A submodule's files have the time at which it last moved.
func (t *Tree) Times(ctx context.Context, files []Entry) (map[string]time.Time, error) {
	times := map[string]time.Time{}
	var folders []string
	for _, e := range files {
		name := t.ownPath(e.Path)
		times[name] = earliest
		if folder := path.Dir(name); folder != "." {
			folders = append(folders, folder)
		} else {
			folders = append(folders, name)
		}
	}
	slices.Sort(folders)
	if folders = slices.Compact(folders); len(folders) > maxChanged {
		folders = nil
	}
	// No path starts with a slash.
	args := []string{"log", "-z", "--format=/%ct", "--name-only", "--reverse", "--first-parent", "--diff-merges=first-parent", "--root",
		"--full-history", "--no-renames", "--ignore-submodules=none", t.commit, "--"}
	out, err := t.mirror.lookUp(ctx, append(args, folders...)...)
	if err != nil {
		return nil, fmt.Errorf("cannot tell when the files of %s changed: %w", t.commit, err)
	}
	var committed time.Time
	for _, record := range records(out) {
		if text, isCommit := strings.CutPrefix(record, "/"); isCommit {
			seconds, _ := strconv.ParseInt(text, 10, 64) // imported histories hold dates that git itself cannot read
			committed = time.Unix(seconds, 0)
			continue
		}
		name := strings.TrimPrefix(record, "\n")
		if last, wanted := times[name]; wanted {
			times[name] = slices.MaxFunc([]time.Time{committed, last.Add(time.Second)}, time.Time.Compare)
		}
	}
	ofFiles := map[string]time.Time{}
	for _, e := range files {
		ofFiles[e.Path] = times[t.ownPath(e.Path)]
	}
	return ofFiles, nil
}

// earliest is a time that a zip file can hold in any zone.
var earliest = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)
