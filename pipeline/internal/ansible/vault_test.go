package ansible

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

// vaultFixture has a secret in each place where Ansible takes one, and a playbook that shows them all.
func vaultFixture(t *testing.T) fixture {
	f := storyFixture(t, "vault")
	inventory := filepath.Join(t.TempDir(), "inventory")
	must(t, os.Rename(filepath.Join(f.Dir, "inventory"), inventory))
	writeFiles(t, inventory, map[string]string{"hosts": oneHost})
	f.Args[1] = filepath.Join(inventory, "hosts")
	return f
}

func TestVaultValuesAreToldBeforeTheyAreShown(t *testing.T) {
	t.Parallel()
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
		f := vaultFixture(t)
		f.Binary, f.Diffs, f.Args = binary, true, append(f.Args, "--vault-password-file", "password")
		var told []string
		f.Secret = func(value string) { told = append(told, value) }
		preview, err := f.Check(t.Context())
		must(t, err)
		want := []string{"31337", "CANARY-beside-the-inventory", "CANARY-file\nsecond line\n", "CANARY-inline", "CANARY-nested"}
		if !slices.Equal(sortedSet(told), want) {
			t.Errorf("told %q, want %q", told, want)
		}
		wantText(t, asJSON(t, preview), "+CANARY-file", "denied: CANARY-inline")
		wantNoText(t, mask.New(want...).String(preview.Changed[0].Diff+preview.Error), "CANARY")

		// This masks each line with what it had been told by then.
		var log strings.Builder
		masker := mask.New()
		f.Secret = func(value string) { masker.Add(value) }
		masked := masker.Writer(&log)
		_, err = f.Apply(t.Context(), preview, masked)
		must(t, err)
		must(t, masked.Close())
		wantText(t, log.String(), "denied: *** *** *** ***")
		wantNoText(t, log.String(), "CANARY")
		if !f.wrote("CANARY-inline") {
			t.Error("the secret did not reach the host")
		}
	})
}

func TestVaultWithoutItsPassword(t *testing.T) {
	t.Parallel()
	f := vaultFixture(t)
	f.Secret = func(value string) { t.Errorf("told %q", value) }
	result, _ := f.apply(t, policy.Preview{})
	if result.Problem == "" {
		t.Error("no problem")
	}
	wantText(t, result.Error, "vault")
}
