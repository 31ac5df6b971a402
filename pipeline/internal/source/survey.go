package source

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/policy"
)

// NewRoots ends a look at a branch whose roots are not those that the environments were made of.
type NewRoots struct {
	Head    string
	Changes map[string]RootChanges // by survey; one that is new is here even with no roots
}

func (*NewRoots) Error() string { return "the branch has other roots than the templates last found" }

// RootChanges are folders, sorted.
type RootChanges struct{ Came, Went []string }

// survey returns a *NewRoots if there are any. If touched is known, no other path has changed since the last survey.
func (b *Branch) survey(ctx context.Context, mirror *git.Mirror, head string, touched []string, known bool) error {
	if len(b.Templates) == 0 || known && len(touched) == 0 {
		return nil
	}
	tree, err := mirror.Tree(ctx, head)
	if err != nil {
		return err
	}
	defer func() { _ = tree.Close() }() // it was only read
	found := &NewRoots{Head: head, Changes: map[string]RootChanges{}}
	for _, t := range b.Templates {
		last := b.roots.Surveys[t.Survey()]
		folders := foldersOf(t, touched)
		if !known {
			folders = slices.AppendSeq(allFolders(tree, t), maps.Keys(last.Roots))
		}
		changes, err := compare(tree, t, last, folders)
		if err != nil {
			return err
		}
		if last.Baseline == "" || len(changes.Came)+len(changes.Went) > 0 {
			found.Changes[t.Survey()] = changes
		}
	}
	if len(found.Changes) == 0 {
		return nil
	}
	return found
}

// Roots returns the folders of a commit that are roots for a template.
func Roots(tree *git.Tree, t *config.Template) ([]string, error) {
	changes, err := compare(tree, t, policy.Survey{}, allFolders(tree, t))
	return changes.Came, err
}

func compare(tree *git.Tree, t *config.Template, last policy.Survey, folders []string) (changes RootChanges, err error) {
	for i, dir := range folders {
		folders[i] = asStored(dir)
	}
	slices.Sort(folders)
	for _, dir := range slices.Compact(folders) {
		switch is, err := isRoot(tree, t, dir); {
		case err != nil:
			return changes, err
		case is && !last.Has(dir):
			changes.Came = append(changes.Came, dir)
		case !is && last.Has(dir):
			changes.Went = append(changes.Went, dir)
		}
	}
	return changes, nil
}

const notText = "\uFFFD"

// asStored is a folder's name as JSON would have it.
func asStored(dir string) string { return strings.ToValidUTF8(dir, notText) }

func allFolders(tree *git.Tree, t *config.Template) []string {
	var paths []string
	for _, e := range tree.Under(t.Top()) {
		paths = append(paths, e.Path)
	}
	return foldersOf(t, paths)
}

// foldersOf returns the folders that fit the template and hold any of the sorted paths.
func foldersOf(t *config.Template, paths []string) (folders []string) {
	depth := strings.Count(t.Dir, "/") + 1
	var last string
	for _, name := range paths {
		parts := strings.SplitN(name, "/", depth+1)
		if len(parts) <= depth {
			continue
		}
		if dir := name[:len(name)-len(parts[depth])-1]; dir != last {
			last = dir
			if t.Matches(dir) {
				folders = append(folders, dir)
			}
		}
	}
	return folders
}

// isRoot follows no link to a folder: the folder that it leads to may be an environment already.
func isRoot(tree *git.Tree, t *config.Template, dir string) (bool, error) {
	if strings.Contains(dir, notText) { // it is refused in any case, for as long as it is there
		return slices.ContainsFunc(allFolders(tree, t), func(found string) bool { return asStored(found) == dir }), nil
	}
	files := slices.DeleteFunc(slices.Clone(tree.Under(dir)), func(e git.Entry) bool { return e.Path == dir })
	if t.OfPlaybooks {
		return len(files) > 0 && !slices.ContainsFunc(t.Playbooks(dir), func(playbook string) bool {
			_, found := tree.Lookup(playbook)
			return !found && strings.HasPrefix(playbook, dir+"/")
		}), nil
	}
	unit, isUnit := tree.Lookup(path.Join(dir, tfconfig.UnitFile))
	if !isUnit {
		return slices.ContainsFunc(files, func(e git.Entry) bool { return path.Dir(e.Path) == dir && tfconfig.MakesRoot(e.Path) }), nil
	}
	if !slices.ContainsFunc(files, func(e git.Entry) bool { return e != unit && path.Base(e.Path) == tfconfig.UnitFile }) {
		return true, nil
	}
	content, err := tree.Read(unit) // one with units below it is their parent, unless it has a parent itself
	file, _ := tfconfig.Parse(unit.Path, content)
	return len(file.OfKind("include")) > 0, err
}
