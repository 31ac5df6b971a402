package terraform

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheVersionMustBeThePinnedOne(t *testing.T) {
	const passes = "Terraform 1.9.8"
	for _, c := range []struct {
		files map[string]string
		want  string
	}{
		{nil, passes},
		{map[string]string{".terraform-version": "\ufeffv1.9.8\r\n"}, passes},
		{map[string]string{".terraform-version": "1.9.7"}, "pins 1.9.7"},
		{map[string]string{".terraform-version": "1.9.7", "live/.terraform-version": "~> 1.9"}, passes},
		{map[string]string{".terraform-version": "latest:^1.8"}, "pins latest:^1.8"},
		{map[string]string{".terraform-version": "min-required"}, passes},
		{map[string]string{".opentofu-version": "1.9.8"}, "terraform.binary"},
		{map[string]string{".tool-versions": "nodejs 20\nterraform 1.9.80 # old\n"}, "pins 1.9.80,"},
		{map[string]string{".tool-versions": "terraform 1.9.8 path:./bin\n"}, "pin a released version"},
		{map[string]string{"mise.toml": "[tools]\nterraform = '1.9'\n"}, passes},
		{map[string]string{".config/mise.toml": "[tools]\n'aqua:hashicorp/terraform' = {version = '1.10'}\n"}, "pins 1.10"},
	} {
		top := t.TempDir()
		r := Root{Checkout: top, Dir: filepath.Join(top, "live", "prod"), Scratch: t.TempDir(), Binary: "/bin/sh"}
		must(t, os.MkdirAll(r.Dir, 0o700))
		must(t, os.WriteFile(filepath.Join(r.Dir, "version"), []byte("echo Terraform v1.9.8\n"), 0o600))
		for name, text := range c.files {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o700))
			must(t, os.WriteFile(filepath.Join(top, name), []byte(text), 0o600))
		}
		got, err := r.Version(t.Context(), false)
		if got != c.want && (c.want == passes || !strings.Contains(fmt.Sprint(err), c.want)) {
			t.Errorf("%q: got %q, %v; want %s", c.files, got, err, c.want)
		}
	}
}

func TestAUnitsTerragruntMustBeNewEnoughAndThePinnedOne(t *testing.T) {
	top := t.TempDir()
	t.Setenv("PATH", top)
	r := Root{Checkout: top, Dir: top, Scratch: t.TempDir(), Binary: "/bin/sh"}
	for name, text := range map[string]string{"version": "echo Terraform v1.9.8", "terragrunt.hcl": "", ".terragrunt-version": "1.0.6"} {
		must(t, os.WriteFile(filepath.Join(top, name), []byte(text), 0o600))
	}
	if _, err := r.Version(t.Context(), false); !strings.Contains(fmt.Sprint(err), "install Terragrunt") {
		t.Errorf("with none: %v", err)
	}
	for number, want := range map[string]string{"v1.0.6": "<nil>", "latest": "<nil>", "v1.0.7": "pins 1.0.6", "v0.99.1": "install 1.0 or later"} {
		must(t, os.WriteFile(filepath.Join(top, "terragrunt"), []byte("#!/bin/sh\necho terragrunt version "+number+"\n"), 0o700))
		if _, err := r.Version(t.Context(), false); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", number, err, want)
		}
	}
}
