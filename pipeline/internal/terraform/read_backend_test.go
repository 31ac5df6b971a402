package terraform

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

func TestForeseeBackendAgreesWithInit(t *testing.T) {
	const outside = "terraform {\n  backend \"local\" {\n    path = \"$OUTSIDE/state\"\n  }\n}\n"
	onBothEngines(t, func(t *testing.T, first *job) {
		tofu := first.isOpenTofu()
		for name, c := range map[string]struct {
			files   map[string]string
			path    string // in backend_config
			refused bool
		}{
			"no backend":           {map[string]string{"backend.tf": "", "sub/backend.tf": outside}, "$OUTSIDE/state", true},
			"no path":              {nil, "", true},
			"path in the settings": {nil, "$OUTSIDE/state", false},
			"settings win":         {map[string]string{"backend.tf": outside}, "$CHECKOUT/state", true},
			"override wins":        {map[string]string{"backend.tf": outside, "a_override.tf": localBackend}, "", true},
			"JSON":                 {map[string]string{"backend.tf": "", "b.tf.json": `{"terraform": {"backend": {"local": {"path": "$OUTSIDE/s"}}}}`}, "", false},
			"a twin for OpenTofu":  {map[string]string{"backend.tofu": outside}, "", !tofu},
		} {
			j := newJob(t, filepath.Base(first.Binary))
			places := strings.NewReplacer("$OUTSIDE", j.outside, "$CHECKOUT", j.Checkout)
			for file, text := range c.files {
				j.write(file, places.Replace(text))
			}
			if j.BackendConfig = nil; c.path != "" {
				j.BackendConfig = map[string]string{"path": places.Replace(c.path)}
			}
			_, foreseen := j.ReadBackend(j.Checkout)
			_, found := j.Init(t.Context(), j.log)
			for _, err := range []error{foreseen, found} {
				if c.refused && !errors.Is(err, ErrStateInWorkspace) || !c.refused && err != nil {
					t.Errorf("%s: foreseen %v, and init found %v", name, foreseen, found)
				}
			}
		}
	})
}

func TestForeseeBackendWithoutInit(t *testing.T) {
	t.Parallel()
	j := newJob(t, "tofu")
	home := filepath.Join(j.outside, "not", "yet")
	j.BackendConfig["path"] = filepath.Join(home, "repo", "state")
	if _, err := j.ReadBackend(home); !errors.Is(err, ErrStateInWorkspace) {
		t.Errorf("a path in a workspace that has yet to be made: %v", err)
	}
	j.BackendConfig = nil
	for block, want := range map[string]string{`backend "pg" {}`: "pg", `cloud {}`: "cloud", `backend "local" { path = var.state }`: ""} {
		j.write("backend.tf", "terraform {\n"+block+"\n}\n")
		if kind, err := j.ReadBackend(home); kind.Type != want || (err == nil) != (want != "") || errors.Is(err, ErrStateInWorkspace) {
			t.Errorf("%s: %q, %v", block, kind, err)
		}
	}
}
