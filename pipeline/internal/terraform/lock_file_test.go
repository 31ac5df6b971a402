package terraform

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
)

func TestALockFileFromAnotherPlatform(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		must(t, archive.AddFS(fstest.MapFS{"terraform-provider-tiny_v1.0.0": {Mode: 0o755, Data: []byte("#!/bin/sh\n")}}))
		must(t, archive.Close())
		j.write("mirror/example.test/acme/tiny/terraform-provider-tiny_1.0.0_"+runtime.GOOS+"_"+runtime.GOARCH+".zip", packed.String())
		settings := j.write("mirror.tfrc", fmt.Sprintf("provider_installation {\n filesystem_mirror {\n path = %q\n }\n}\n", j.Dir+"/mirror"))
		j.Runner.Env = append(j.Runner.Env, "TF_CLI_CONFIG_FILE="+settings)
		j.write("main.tf", "terraform {\n required_providers {\n tiny = { source = \"example.test/acme/tiny\" }\n }\n}\n")
		entry := func(name string, zipped []byte) string {
			return fmt.Sprintf("provider \"example.test/acme/%s\" {\n version = \"1.0.0\"\n hashes = [\"h1:%s=\", \"zh:%x\"]\n}\n",
				name, strings.Repeat("A", 43), sha256.Sum256(zipped))
		}

		path := j.write(lockFile, entry("tiny", packed.Bytes()))
		if !j.init() {
			t.Error("not locked")
		}
		if text, _ := os.ReadFile(path); strings.Count(string(text), "h1:") != 2 {
			t.Errorf("this platform's hash was not added:\n%s", text)
		}
		j.state() // every command but init verifies the unpacked provider

		for _, c := range []struct{ name, lock, want string }{
			{"no hash matches", entry("tiny", nil), "checksums"},
			{"a new provider", "", "example.test/acme/tiny"},
			{"a provider too many", entry("tiny", packed.Bytes()) + entry("other", nil), "example.test/acme/other"},
		} {
			j.write(lockFile, c.lock)
			if _, err := j.Init(t.Context(), j.log); err == nil || !strings.Contains(err.Error()+detail(err), c.want) {
				t.Errorf("%s: %v %s", c.name, err, detail(err))
			}
		}
	})
}
