package deploy_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

// complaintsAbout returns all that systemd says of the unit with a drop-in. It exits 0 on some, so any word counts.
func complaintsAbout(t *testing.T, dropIn string) string {
	t.Helper()
	unit := filepath.Join(t.TempDir(), "plangate.service")
	if err := os.Mkdir(unit+".d", 0o755); err != nil {
		t.Fatal(err)
	}
	for path, text := range map[string]string{unit: textOf(t, "systemd/plangate.service"), unit + ".d/drop-in.conf": dropIn} {
		// It wants each program to exist, and runs none.
		text = strings.NewReplacer("/usr/local/bin/plangate ", "/bin/sh ", "/bin/kill ", "/bin/sh ").Replace(text)
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	verify := exec.CommandContext(t.Context(), testtools.Program(t, "systemd-analyze"), "verify", "--recursive-errors=no", unit)
	said, err := verify.CombinedOutput()
	if err != nil {
		return fmt.Sprintf("%s%v", said, err)
	}
	return string(said)
}

func TestSystemdAcceptsTheUnitAndEachDropIn(t *testing.T) {
	if said := complaintsAbout(t, ""); said != "" {
		t.Fatal(said)
	}
	dropIns, err := filepath.Glob("systemd/*.conf")
	if err != nil || len(dropIns) == 0 {
		t.Fatalf("found no drop-in: %v", err)
	}
	for _, path := range dropIns {
		if said := complaintsAbout(t, textOf(t, path)); said != "" {
			t.Errorf("with %s: %s", path, said)
		}
	}
}

func TestSystemdNoticesAMistake(t *testing.T) {
	for line, want := range map[string]string{
		"ProtectSistem=strict":   "ProtectSistem",
		"KillMode=mixd":          "mixd",
		"SystemCallFilter=@none": "@none",
		"ExecStart=/bin/sh":      "more than one ExecStart",
	} {
		if said := complaintsAbout(t, "[Service]\n"+line+"\n"); !strings.Contains(said, want) {
			t.Errorf("%s: want %q in %q", line, want, said)
		}
	}
}
