package watch_test

import (
	"testing"

	"github.com/plangate/plangate/pipeline/internal/watch"
)

func TestACommandsFilesAreWatched(t *testing.T) {
	tree := commit(t, files{
		"checks/health.sh": "#!/bin/sh\n. \"$(dirname \"$0\")/../lib/retry.sh\"\n. \"$(dirname \"$0\")/common.sh\"\n",
		"checks/common.sh": "", "lib/retry.sh": "", "smoke.py": "", "my checks/a b.sh": "", "inline/x.sh": "", "tests/e2e/shop_test.go": "",
		"README.md": "", "other/x.sh": "",
	})
	set := resolve(t, tree, watch.Spec{Commands: []watch.Command{
		{Words: []string{"./checks/health.sh", "https://shop.example/other/x.sh", "."}},
		{Words: []string{"python3", "smoke.py"}},
		{Words: []string{"my checks/a b.sh"}},
		{Words: []string{"sh", "-c", "inline/x.sh --fast && echo ok"}},
		{Dir: "tests", Words: []string{"go", "test", "./..."}},
	}})
	for _, entry := range tree.Under(".") {
		if want := entry.Path != "README.md" && entry.Path != "other/x.sh"; set.Contains(entry.Path) != want {
			t.Errorf("%s is watched: %t, want %t", entry.Path, !want, want)
		}
	}
}
