package guardrail

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

type files map[string]string

func newSite(t *testing.T, content files, programs ...string) Target {
	t.Helper()
	for _, name := range append(programs, "git") {
		testtools.Program(t, name)
	}
	site := Target{
		Runner:    proc.Runner{Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "CHECKPOINT_DISABLE=1"}},
		Workspace: filepath.Join(t.TempDir(), "work space, 作業"),
		Scratch:   t.TempDir(),
		Temp:      t.TempDir(),
	}
	must(t, os.Mkdir(site.Workspace, 0o755))
	write(t, site.Workspace, content)
	return site
}

func write(t *testing.T, dir string, content files) {
	t.Helper()
	for name, text := range content {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), mode))
	}
}

func (s Target) tool(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, s.Runner.Env, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	return string(out)
}

// run returns a guardrail and its log, having checked that the workspace is as it was.
func (s Target) run(t *testing.T, spec Spec) (policy.Guardrail, string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	before := snapshot(t, s.Workspace)
	got := Run(t.Context(), s, spec, log)
	if after := snapshot(t, s.Workspace); !maps.Equal(before, after) {
		t.Errorf("%s changed the workspace:\n%v\n%v", spec.Name, before, after)
	}
	must(t, log.Close())
	text, err := os.ReadFile(log.Name())
	must(t, err)
	return got, string(text)
}

func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		must(t, err)
		entries[path] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		return nil
	}))
	return entries
}

func (s Target) wantPass(t *testing.T, name string) (log string) {
	t.Helper()
	got, log := s.run(t, Spec{Name: name})
	if got.Outcome != policy.GuardrailPassed || got.Total != 0 {
		t.Errorf("got %+v\n%s", got, log)
	}
	return log
}

// wantObjections takes, for each objection, its "file:line" and some of its text.
func (s Target) wantObjections(t *testing.T, name string, want map[string]string) {
	t.Helper()
	got, log := s.run(t, Spec{Name: name})
	texts := map[string]string{}
	for _, o := range got.Violations {
		texts[fmt.Sprintf("%s:%d", o.File, o.Line)] += o.Text
		wantText(t, log, readable(o))
	}
	if got.Outcome != policy.GuardrailFailed || !slices.Equal(slices.Sorted(maps.Keys(texts)), slices.Sorted(maps.Keys(want))) {
		t.Fatalf("got %+v\nwant %v\n%s", got, want, log)
	}
	for place, text := range want {
		wantText(t, texts[place], text)
	}
}

func (s Target) wantBroke(t *testing.T, spec Spec, words string) {
	t.Helper()
	got, log := s.run(t, spec)
	if got.Outcome != policy.GuardrailErrored {
		t.Errorf("got %+v\n%s", got, log)
	}
	wantText(t, got.Error, words)
	wantText(t, log, words)
}

func wantText(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is missing from:\n%s", part, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
