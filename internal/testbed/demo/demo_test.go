package demo

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/testtools"
)

var quiet = slog.New(slog.DiscardHandler)

// onto has progress share the output, where it must not show.
func onto(out *strings.Builder) Terminal { return NewTerminal(out, terminal.StartProgress(out, "")) }

func TestStory(t *testing.T) {
	testtools.Slow(t)
	testtools.Program(t, "terraform")
	t.Setenv("PATH", filepath.Dir(testtools.OldestAnsible(t))+string(os.PathListSeparator)+os.Getenv("PATH")) // it starts sooner
	temp := filepath.Join(t.TempDir(), "a folder")
	if err := os.Mkdir(temp, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", temp)

	var out strings.Builder
	if err := Tell(t.Context(), onto(&out), quiet); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, phrase := range []string{
		"stand-ins", "made up", "[ Allow destroy ]  [ Approve ]", "only mika sees this", "prod · held",
		"~ web1/shop.conf: release = 1 → release = 2", "~ web2/os-release: debian-12 → debian-13",
		"prod · waiting its turn", "+ broker/prod-queue-1", "~ web2/shop.conf: tls = off → tls = on", "prod · drift cleared",
	} {
		if !strings.Contains(out.String(), phrase) {
			t.Errorf("the story never says %q", phrase)
		}
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if cells(line) > defaultColumns || strings.Contains(line, "\x1b") {
			t.Errorf("too wide, or coloured with no terminal: %q", line)
		}
	}
	if left, err := filepath.Glob(filepath.Join(temp, "plangate-*")); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestStoryStopsAtAWrongOutcome(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, sample); err != nil {
		t.Fatal(err)
	}
	for want, chapter := range map[string]func(*story){
		"changed with no approval": (*story).untouched,
		`should say "release = 9"`: func(s *story) { s.changed(disks{"ansible/site.yml": "release = 9"}) },
	} {
		var out strings.Builder
		s := newStory(&demo{datacenter: datacenter(filepath.Join(dir, "sample"))}, onto(&out))
		err := s.tell(t.Context(), func(s *story) {
			chapter(s)
			s.say("All is well.")
		})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(out.String(), "All is well.") {
			t.Errorf("want an end with %q, got %v after:\n%s", want, err, &out)
		}
	}
}

func TestMissingToolsAreNamedTogether(t *testing.T) {
	bin := t.TempDir()
	link := func(program string) {
		if err := os.Symlink(program, filepath.Join(bin, filepath.Base(program))); err != nil {
			t.Fatal(err)
		}
	}
	git, tofu, ansible := testtools.Program(t, "git"), testtools.Program(t, "tofu"), testtools.Program(t, "ansible-playbook")
	t.Setenv("PATH", bin)

	link(git)
	_, err := findTools()
	if err == nil || says("the error", err.Error(), "terraform or tofu", "ansible-core", "make demo") != nil || strings.Contains(err.Error(), "git:") {
		t.Errorf("with only git: %v", err)
	}
	link(tofu)
	link(ansible)
	if found, err := findTools(); found != "tofu" || err != nil {
		t.Errorf("with tofu: %q, %v", found, err)
	}
}

func TestPageKeepsToLoopback(t *testing.T) {
	for _, address := range []string{":8080", "0.0.0.0:0", "[::]:0", "example.com:80", "8080", "127.0.0.1", ""} {
		if _, err := listen(address); err == nil || !strings.Contains(err.Error(), "not a loopback address") {
			t.Errorf("listen(%q): %v", address, err)
		}
	}
	taken, err := listen("localhost:0")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := listen(taken.Addr().String()); err == nil || !strings.Contains(err.Error(), "another port") {
		t.Errorf("on a port in use: %v", err)
	}
	if err := taken.Close(); err != nil {
		t.Error(err)
	}
}

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"one two three":  {"one two", "three"},
		"abcdefghij k":   {"abcdefg", "hij k"},
		"⛔ 日本語です":        {"⛔", "日本語", "です"},
		"a\n\n  b\n":     {"a", "", "  b"},
		"exactly enough": {"exactly", "enough"},
	} {
		if got := wrap(text, 7); !slices.Equal(got, want) {
			t.Errorf("wrap(%q) = %q, want %q", text, got, want)
		}
	}
}
