package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

// numbered joins count lines, each made from its number and the one before.
func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func TestFilesThatWouldExhaustTheParserAreRefused(t *testing.T) {
	const deep, many = "deeper than the limit of 64 levels", "limit of 2000000 keys and values"
	var stairs string
	for i := range 500 {
		stairs += strings.Repeat(" ", i) + "x-a:\n"
	}
	for name, c := range map[string]struct{ text, line, want string }{
		"brackets":    {"x-a: " + strings.Repeat("[", 8_000_000), ":15:", deep},
		"braces":      {"x-a: " + strings.Repeat("{a: ", 50_000), ":15:", deep},
		"dashes":      {"x-a:\n" + strings.Repeat("- ", 100_000), ":16:", deep},
		"questions":   {strings.Repeat("? ", 100_000), ":15:", deep},
		"colons":      {strings.Repeat("a: ", 100_000), ":15:", deep},
		"tags":        {"x-a: " + strings.Repeat("!a &b ", 100_000), ":15:", deep},
		"indentation": {stairs, ":79:", deep},
		"aliases":     {"x-0: &a0 [a]\n" + numbered(70, "x-%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n"), ":3", many},
		"block lists": {"x-0: &a0 [a]\n" + numbered(70, "x-%[1]d: &a%[1]d\n- *a%[2]d\n- *a%[2]d\n"), ":", many},
		"merges":      {"x-0: &a0 {a: b}\n" + numbered(5000, "x-%[1]d: &a%[1]d {<<: *a%[2]d, k%[1]d: v}\n"), ":", many},
		"width":       {numbered(100_000, "x-%d: %d\n"), ":20011:", "limit of 20000 entries"},
		"a long key":  {"x-" + strings.Repeat("a", 100_000) + ": [a]", ":15:", "limit of 1024 bytes"},
		"marks":       {"x-a: " + strings.Repeat("a", 1<<20) + "\nx-b: " + strings.Repeat("[", 6_000_000), ":16:", "limit of 1000000 brackets"},
		"size":        {"#" + strings.Repeat("a", 9<<20), ":15:", "limit of 8 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, clean+c.text)
			wantRefusal(t, err, "plangate.yaml"+c.line, c.want)
		})
	}
	_, err := load(t, edit("defaults:\n", "defaults:\n  env:\n"+numbered(1100, "    V%d: %d\n"))+numbered(1000, "  e%d-%d: {}\n"))
	wantRefusal(t, err, ":6: defaults", many)
}

func TestFilesWithoutAnEndAreRefused(t *testing.T) {
	_, err := Load("/dev/zero")
	wantRefusal(t, err, "/dev/zero:1:", "limit of 8 MiB")
	_, _, err = ReadStorage(func(name string) (string, bool) { return "/dev/zero", name == "PLANGATE_SEAL_KEY_FILE" })
	wantRefusal(t, err, "PLANGATE_SEAL_KEY_FILE", "limit of 1 MiB")
}

func TestTenThousandEnvironmentsAreWithinTheLimits(t *testing.T) {
	testtools.Long(t)
	brackets := strings.Repeat("[{", 40_000)
	c, err := read([]byte("x-note: '" + brackets + "' # " + brackets + "\nx-team: &team {approvers: [mika, sam], expires: 7d}\n" + clean +
		numbered(10_000, `  env-%d:
    <<: *team
    terraform: {dir: terraform/%d, var_files: [a.tfvars]}
    ansible:
      dir: ansible
      inventory:
      - hosts.ini
`)))
	if err != nil || len(c.Environments) != 10_001 {
		t.Fatal(err)
	}
}
