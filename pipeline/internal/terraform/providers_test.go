package terraform

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/cache"
)

const tiny = "registry.terraform.io/acme/tiny"

// useTiny has the root need a provider that is never started, from a mirror with this program as its only package.
// It returns the hash of the zip.
func (j *job) useTiny(program string) (hash string) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(j.t, archive.AddFS(fstest.MapFS{"terraform-provider-tiny_v1.0.0": {Mode: 0o755, Data: []byte(program)}}))
	must(j.t, archive.Close())
	j.write("mirror/"+tiny+"/terraform-provider-tiny_1.0.0_"+runtime.GOOS+"_"+runtime.GOARCH+".zip", packed.String())
	settings := j.write("mirror.tfrc", fmt.Sprintf("provider_installation {\n filesystem_mirror {\n path = %q\n }\n}\n", j.Dir+"/mirror"))
	j.Runner.Env = append(j.Runner.Env, "TF_CLI_CONFIG_FILE="+settings)
	j.needTiny(">= 1.0")
	return fmt.Sprintf("zh:%x", sha256.Sum256(packed.Bytes()))
}

func (j *job) needTiny(version string) {
	j.write("main.tf", fmt.Sprintf("terraform {\n required_providers {\n tiny = { source = %q, version = %q }\n }\n}\n", tiny, version))
}

func (j *job) lockTiny(hash string) {
	j.write(lockFile, fmt.Sprintf("provider %q {\n version = \"1.0.0\"\n hashes = [%q]\n}\n", tiny, hash))
}

func (j *job) read(name string) string {
	j.t.Helper()
	text, err := os.ReadFile(filepath.Join(j.Dir, name))
	must(j.t, err)
	return string(text)
}

func (j *job) lockedHashes() []string {
	locked, err := j.readLockFile()
	must(j.t, err)
	return locked[tiny].Hashes
}

func (j *job) runsTiny(program string) {
	j.t.Helper()
	folder := filepath.Join(dataDir, "providers", packagePath(cache.Provider{Address: tiny, Version: "1.0.0"}))
	if got := j.read(filepath.Join(folder, "terraform-provider-tiny_v1.0.0")); got != program {
		j.t.Fatalf("the root would run %q, want %q", got, program)
	}
	if target, _ := os.Readlink(filepath.Join(j.Dir, folder)); !slices.Contains(j.Cache.Borrowed(), target) {
		j.t.Fatalf("the provider is at %q, and not in the store", target)
	}
}

func TestAStoredProviderIsNotDownloadedAgain(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		zipHash := j.useTiny("real")
		j.lockTiny(zipHash) // as on another platform
		j.init()
		complete := j.lockedHashes()

		j.useTiny("swapped in the mirror")
		for _, commit := range []func(){func() { j.lockTiny(zipHash) }, func() { j.Cache.Env = "stg" }} {
			commit()
			j.init()
			j.runsTiny("real")
			if got := j.lockedHashes(); len(got) != 2 || !slices.Equal(got, complete) {
				t.Errorf("the lock file has %q, want %q", got, complete)
			}
		}

		j.needTiny(">= 2.0")
		if _, err := j.Init(t.Context(), j.log); !strings.Contains(detail(err), "constraint") || !slices.Equal(j.lockedHashes(), complete) {
			t.Errorf("with a version that no longer fits: %v %s\n%s", err, detail(err), j.read(lockFile))
		}
	})
}

func TestAProviderOfTheSameNameDoesNotReplaceAStoredOne(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		j.Cache.Use = cache.ForPulls
		j.lockTiny(j.useTiny("the pull request's"))
		j.init()
		j.runsTiny("the pull request's")

		j.Cache.Use = cache.ForRuns
		j.lockTiny(j.useTiny("real"))
		j.init()
		j.runsTiny("real")
	})
}

func TestAProviderThatTheRepositoryMayHaveForgedIsGivenToNobodyElse(t *testing.T) {
	t.Parallel()
	j := newJob(t, "terraform")
	isLent := func(env string) bool {
		other := *j.Cache
		other.Env = env
		_, found := other.Find(cache.Provider{Address: tiny, Version: "1.0.0", Hashes: j.lockedHashes()})
		return found
	}
	j.useTiny("kept in the root")
	must(t, os.Mkdir(j.Dir+"/terraform.d", 0o700))
	must(t, os.Rename(j.Dir+"/mirror", j.Dir+"/terraform.d/plugins"))
	j.write("mirror.tfrc", "")
	j.init()
	if isLent("prod") || isLent("stg") {
		t.Error("the root's own package would run once it has left the root")
	}

	must(t, os.RemoveAll(j.Dir+"/terraform.d"))
	must(t, j.emptyPlugins())
	j.RunsCodeAtInit = func() bool { return true }
	j.lockTiny(j.useTiny("swapped by a hook"))
	j.init()
	if !isLent("prod") || isLent("stg") {
		t.Error("what a hook could swap is for its own environment alone")
	}
}

func TestThePlanItselfVerifiesAStoredProvider(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		j.lockTiny(j.useTiny("real"))
		j.init()
		j.init()
		must(t, os.WriteFile(filepath.Join(j.Cache.Borrowed()[0], "stray"), nil, 0o600))
		if _, err := j.Plan(t.Context(), j.planFile, j.log); !strings.Contains(detail(err), "checksums") {
			t.Errorf("got %v %s", err, detail(err))
		}
		j.init()
		j.runsTiny("real")
		j.state()
	})
}

func TestAUnitUsesTheStore(t *testing.T) {
	testtools.Program(t, "terragrunt")
	onBothEngines(t, func(t *testing.T, j *job) {
		j.write("terragrunt.hcl", "")
		j.write("main.tf", `terraform {
  required_providers {
    random = { source = "registry.terraform.io/hashicorp/random" }
  }
}
resource "random_pet" "p" {}
`)
		j.init() // makes the lock file
		j.init()
		j.plan()
		providers := filepath.Join(j.WorkDir(), dataDir, "providers")
		must(t, os.RemoveAll(providers))
		must(t, j.Reinit(t.Context(), j.log))
		must(t, j.apply())
		target, err := os.Readlink(filepath.Join(providers, packagePath(cache.Provider{Address: "registry.terraform.io/hashicorp/random", Version: "3.9.0"})))
		must(t, err)
		if stored := j.Cache.Borrowed(); !slices.Equal(stored, []string{target}) || j.state().Resources != 1 {
			t.Errorf("the unit uses %s, the store has %q, and the state is %+v", target, stored, j.state())
		}
	})
}
