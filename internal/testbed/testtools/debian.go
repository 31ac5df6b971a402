package testtools

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/plangate/plangate/internal/testbed/debian"
)

// DebianHost boots a fresh Debian host for the length of the test. It is [Slow].
func DebianHost(t testing.TB) *debian.Host {
	t.Helper()
	Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has namespaces")
	}
	Program(t, "ssh-keygen")
	host, err := debian.Boot(t.Context(), filepath.Join(Root(), "bin", "debian-host.tar"), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := host.Close(); err != nil {
			t.Error(err)
		}
	})
	return host
}
