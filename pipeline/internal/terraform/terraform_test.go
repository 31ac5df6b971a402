package terraform

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/cache"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

const localBackend = "terraform {\n  backend \"local\" {}\n}\n"

// job is a root with its state outside the checkout.
type job struct {
	Root
	t        *testing.T
	outside  string
	planFile string
	log      *os.File
}

func onBothEngines(t *testing.T, test func(t *testing.T, j *job)) {
	t.Parallel()
	for _, engine := range []string{"terraform", "tofu"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, newJob(t, engine))
		})
	}
}

func newJob(t *testing.T, engine string) *job {
	checkout, outside, scratch := t.TempDir(), t.TempDir(), t.TempDir()
	log, err := os.OpenFile(filepath.Join(scratch, "log"), os.O_CREATE|os.O_WRONLY, 0o600)
	must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	j := &job{t: t, outside: outside, planFile: filepath.Join(scratch, "plan"), log: log, Root: Root{
		Binary:        testtools.Program(t, engine),
		Runner:        proc.Runner{Env: append(proc.Inherited(), "GOGC=1000", "TF_CLI_CONFIG_FILE="+testtools.ProviderConfig(t))},
		Checkout:      checkout,
		Dir:           filepath.Join(checkout, "my root"),
		BackendConfig: map[string]string{"path": filepath.Join(outside, `st"${a}te`)},
		Cache: &cache.Cache{
			DataDir: t.TempDir(), Env: "prod", Use: cache.ForRuns,
			Influences: func() string { return "" }, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		},
		Plugins: filepath.Join(outside, "plugins"),
		Private: t.TempDir(),
		Scratch: scratch,
		Mask:    mask.New(),
	}}
	j.write("backend.tf", localBackend)
	return j
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v\n%s", err, detail(err))
	}
}

func detail(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Detail
	}
	return ""
}

func (j *job) write(name, text string) string {
	j.t.Helper()
	path := filepath.Join(j.Dir, name)
	must(j.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(j.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (j *job) init() (locked bool) {
	j.t.Helper()
	locked, err := j.Init(j.t.Context(), j.log)
	must(j.t, err)
	return locked
}

func (j *job) plan() policy.Plan {
	j.t.Helper()
	plan, err := j.Plan(j.t.Context(), j.planFile, j.log)
	must(j.t, err)
	return plan
}

func (j *job) apply() error { return j.Apply(j.t.Context(), j.planFile, j.log) }

func (j *job) state() State {
	j.t.Helper()
	state, err := j.State(j.t.Context())
	must(j.t, err)
	return state
}

func (j *job) logged() string {
	j.t.Helper()
	text, err := os.ReadFile(j.log.Name())
	must(j.t, err)
	return string(text)
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for _, binary := range []string{"", "tofu"} {
		if _, err := Find(binary); err == nil || !strings.Contains(err.Error(), "install") {
			t.Errorf("Find(%q) with nothing installed: %v", binary, err)
		}
	}
	for _, name := range []string{"tofu", "terraform"} {
		want := filepath.Join(dir, name)
		must(t, os.WriteFile(want, nil, 0o700))
		if got, err := Find(""); got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
