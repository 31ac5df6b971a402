package bench

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

const (
	randomProvider = "registry.terraform.io/hashicorp/random"
	needsRandom    = "terraform {\n  required_providers {\n    random = { source = \"hashicorp/random\", version = \"%s\" }\n  }\n}\n"
)

// zippedMirror serves the random provider as a registry does, so that init has to unpack it, under these versions.
func zippedMirror(b *testing.B, versions ...string) variables {
	platform := runtime.GOOS + "_" + runtime.GOARCH
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(b, archive.AddFS(os.DirFS(filepath.Join(testtools.Root(), ".tools", "plugins", randomProvider, "3.9.0", platform))))
	must(b, archive.Close())
	mirror := b.TempDir()
	must(b, os.MkdirAll(filepath.Join(mirror, randomProvider), 0o700))
	for _, version := range versions {
		name := fmt.Sprintf("terraform-provider-random_%s_%s.zip", version, platform)
		must(b, os.WriteFile(filepath.Join(mirror, randomProvider, name), packed.Bytes(), 0o600))
	}
	settings := filepath.Join(mirror, "mirror.tfrc")
	must(b, os.WriteFile(settings, fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror { path = %q }\n}\n", mirror), 0o600))
	return variables{"TF_CLI_CONFIG_FILE": settings}
}

// providersIn counts the programs of providers below a folder, and their MiB.
func providersIn(b *testing.B, folder string) (copies, size samples) {
	copies, size = samples{0}, samples{0}
	must(b, filepath.Walk(folder, func(_ string, file fs.FileInfo, err error) error {
		if err == nil && file.Mode().IsRegular() && strings.HasPrefix(file.Name(), "terraform-provider-") {
			copies[0]++
			size[0] += float64(file.Size()) / (1 << 20)
		}
		return err
	}))
	return copies, size
}

// BenchmarkDisk runs once, as it times nothing. The number of copies does not depend on the provider, so it is a small one.
func BenchmarkDisk(b *testing.B) {
	const environments = 25
	mirror := zippedMirror(b, "3.8.0", "3.9.0")
	w := newWorld(b, roots(environments+1))
	var settings string
	for i := range environments {
		settings += environment(fmt.Sprint("env", i)) + mirror.settings()
	}
	// moveTo has every root use a version, by hand and then through the bot.
	moveTo := func(version string, cards int) (clone string) {
		clone = b.TempDir()
		w.shell(clone, mirror.exports()+fmt.Sprintf(`for i in $(seq %d); do
  mkdir $i && echo '%s' >$i/main.tf && terraform -chdir=$i init -input=false -no-color
done
cp 1/.terraform.lock.hcl $WORLD/lock`, environments, fmt.Sprintf(needsRandom, version)))
		change := files{}
		for i := range environments {
			change[fmt.Sprintf("env%d/main.tf", i)] = fmt.Sprintf(needsRandom, version)
			change[fmt.Sprintf("env%d/.terraform.lock.hcl", i)] = w.read("lock")
		}
		_, err := w.repo.Merge(w.release(change))
		must(b, err)
		w.serve(settings)
		w.untilSettled(cards)
		w.stop()
		return clone
	}

	copiesByHand, sizeByHand := providersIn(b, moveTo("3.8.0", environments))
	copies, size := providersIn(b, w.DataDir())
	moveTo("3.9.0", 2*environments)
	upgraded, _ := providersIn(b, w.DataDir())
	w.serve(environment(fmt.Sprint("env", environments))) // which has no provider
	w.untilSettled(2*environments + 1)
	w.stop()
	removed, _ := providersIn(b, w.DataDir())
	report(row{"Disk for 25 environments on one provider version: copies", "", copies, copiesByHand, atMost(1)},
		row{work: "  their size", unit: "MiB", ours: size, baseline: sizeByHand},
		row{"  copies after all have moved to another version", "", upgraded, nil, atMost(1)},
		row{"  copies after all are removed", "", removed, nil, atMost(0)})
}
