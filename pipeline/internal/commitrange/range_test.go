package commitrange

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/git/gittest"
)

type files = gittest.Files

// module has enough lines for Git to know it again after an edit.
func module(value string) string { return strings.Repeat("# a line of the module\n", 20) + value }

// story is a real repository in which env and the folders listed in env/uses are watched.
type story struct {
	*gittest.Repo
	first, applied string
}

func (s *story) watchedAt(sha string) folders {
	return append(folders{"env"}, strings.Fields(s.Git("show", sha+":env/uses"))...)
}

func (s *story) apply() { s.applied = s.Git("rev-parse", "HEAD") }

func (s *story) move(subject, from, to string, write files) {
	s.Git("mv", from, to)
	s.Commit(subject, write)
}

func TestTheRangeFollowsTheContent(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		play func(*story)
		want string
	}{
		"an edit elsewhere": {want: "edit", play: func(s *story) {
			s.Commit("elsewhere", files{"unused/main.tf": "2"})
			s.Commit("edit", files{"env/main.tf": "2"})
		}},
		"a renamed module": {want: "push rename", play: func(s *story) {
			s.Commit("push", files{"old/main.tf": module("2")})
			s.move("rename", "old", "new", files{"env/uses": "new"})
		}},
		"a module that was used only in between": {want: "use push drop", play: func(s *story) {
			s.Commit("use", files{"env/uses": "old unused"})
			s.Commit("push", files{"unused/main.tf": "2"})
			s.Commit("drop", files{"env/uses": "old"})
		}},
		"a newly used module": {want: "push use", play: func(s *story) {
			s.Commit("push", files{"unused/main.tf": "2"})
			s.Commit("other", files{"env/main.tf": "2"})
			s.apply()
			s.Commit("use", files{"env/uses": "old unused"})
		}},
		"a module that is as it was at the first sight": {want: "use", play: func(s *story) {
			s.Commit("other", files{"env/main.tf": "2"})
			s.apply()
			s.Commit("use", files{"env/uses": "old unused"})
		}},
		"moved in from outside, with edits": {want: "push first-move second-move", play: func(s *story) {
			s.Commit("push", files{"draft.tf": module("a draft")})
			s.move("first-move", "draft.tf", "later.tf", files{"later.tf": module("a draft, edited")})
			s.Commit("other", files{"env/main.tf": "2"})
			s.apply()
			s.move("second-move", "later.tf", "env/more.tf", files{"env/more.tf": module("a draft, edited again")})
		}},
		"moved in two steps": {want: "push copy", play: func(s *story) {
			s.Commit("push", files{"draft.tf": "a draft"})
			s.Commit("copy", files{"env/more.tf": "a draft"})
			s.Git("rm", "draft.tf")
			s.Commit("remove", nil)
		}},
		"a deletion from a folder that is then moved in": {want: "delete move", play: func(s *story) {
			s.Git("rm", "unused/guard.tf")
			s.Commit("delete", nil)
			s.move("move", "unused", "env/sub", nil)
		}},
		"a copy, which its pull request shows in full": {want: "copy", play: func(s *story) {
			s.Commit("stg", files{"stg/version.tf": "v2"})
			s.Commit("copy", files{"env/version.tf": "v2"})
		}},
		"the same rename in another environment": {want: "rename", play: func(s *story) {
			s.Commit("stg", files{"stg/main.tf": "1"})
			s.Git("mv", "stg/main.tf", "stg/app.tf")
			s.move("rename", "env/main.tf", "env/app.tf", nil)
		}},
		"a merge that pushes the applied commit aside and undoes it": {want: "undo", play: func(s *story) {
			s.Commit("edit", files{"env/main.tf": "2"})
			s.apply()
			s.Git("reset", "--hard", s.first)
			s.Commit("elsewhere", files{"README.md": "2"})
			s.Git("merge", "--strategy=ours", "--message=undo", s.applied)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &story{Repo: gittest.New(t)}
			s.first = s.Commit("first", files{
				"env/uses": "old", "env/main.tf": "1", "old/main.tf": module("1"), "unused/main.tf": "unused", "unused/guard.tf": "guard",
			})
			s.apply()
			test.play(s)
			mirror, head := s.Mirror()
			found := must(Find(t.Context(), mirror, Query{
				Commit: head, Applied: s.applied, First: s.first, FirstHead: s.first,
				Watched: s.watchedAt(head), AppliedWatched: s.watchedAt(s.applied), SameWatched: slices.Equal(s.watchedAt(head), s.watchedAt(s.applied)),
				WatchedAt: func(_ context.Context, sha string) (Paths, error) { return s.watchedAt(sha), nil },
			}))
			var subjects []string
			for _, c := range found.Commits {
				subjects = append(subjects, c.Subject)
			}
			if got := strings.Join(subjects, " "); got != test.want {
				t.Errorf("the range is %q, want %q", got, test.want)
			}
		})
	}
}
